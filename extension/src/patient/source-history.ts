/** Decides whether what a locator reads belongs to the current patient, when a page's parts update in any order. */

import { isVisible } from "../dom/traversal";
import type { Reading } from "./reading";

/** The longest time by which a part of the page may update before the banner. */
const MAX_LEAD_TIME_MS = 5000;
/** How long a reloaded frame is withheld, in case the banner is about to change to the frame's patient. */
const FRAME_SETTLE_TIME_MS = 1500;

export interface ReadContext {
  patientId: string;
  idDocument: Document;
  visibleDocuments: Document[];
  /** The time of the last click or key that could have opened another patient. */
  lastNavigationTime: number;
}

interface Version {
  patientId: string;
  reading: Reading;
  /** The time at which this version replaced another one while the patient id stayed the same. */
  replacementTime?: number;
  isFrameReload?: boolean;
}

/** The versions of one locator's reading. */
export class SourceHistory {
  private version?: Version;
  /** The query parameter of the source's frame that has held the patient id. */
  private idParameter?: string;

  /** Returns the last reading if it is the current patient's and is only hidden, as behind another tab. */
  getHiddenReading({ patientId, visibleDocuments }: ReadContext): Reading | undefined {
    const isHidden = (node: Node) =>
      node.isConnected &&
      Boolean(node.ownerDocument?.defaultView) &&
      !(visibleDocuments.includes(node.ownerDocument!) && isVisible(getElement(node)));
    const { version } = this;
    return version?.patientId === patientId && version.reading.nodes.every(isHidden) ? version.reading : undefined;
  }

  /** Returns `reading`, without its values if they may be another patient's. `isBesideId` exempts it from the checks. */
  attributeReading(reading: Reading, context: ReadContext, isBesideId: boolean): Reading {
    const { patientId, lastNavigationTime } = context;
    const sourceDocument = reading.nodes[0]!.ownerDocument!;
    const withhold = (problem: Reading["problem"]) => ({ ...reading, values: [], problem });
    const urlPatientId =
      sourceDocument === context.idDocument ? undefined : this.getUrlPatientId(sourceDocument, patientId);
    if (urlPatientId && urlPatientId !== patientId) return withhold("stale");

    const previous = this.version;
    const now = performance.now();
    const isFrameReload = previous?.reading.nodes[0]?.ownerDocument !== sourceDocument;
    const isUnchanged =
      previous?.reading.nodes[0] === reading.nodes[0] &&
      JSON.stringify(previous?.reading.values) === JSON.stringify(reading.values);
    if (!previous || isBesideId || urlPatientId) this.version = { patientId, reading };
    else if (previous.patientId !== patientId) {
      const { replacementTime = -Infinity } = previous;
      const hasUpdatedFirst = replacementTime > lastNavigationTime && now - replacementTime < MAX_LEAD_TIME_MS;
      if (isUnchanged && reading.values.length && !hasUpdatedFirst) {
        previous.replacementTime = undefined;
        return withhold("stale");
      }
      this.version = { patientId, reading };
    } else if (!isUnchanged) {
      const isReplacement = isFrameReload || !includesAllValues(reading, previous.reading);
      this.version = isReplacement
        ? { patientId, reading, replacementTime: now, isFrameReload }
        : { ...previous, reading };
    }
    const { replacementTime = -Infinity, isFrameReload: wasFrameReload } = this.version!;
    return wasFrameReload && now - replacementTime < FRAME_SETTLE_TIME_MS ? withhold("loading") : reading;
  }

  private getUrlPatientId({ location }: Document, patientId: string): string | undefined {
    const parameters = getUrlParameters(location);
    this.idParameter ??= [...parameters].find(([, value]) => value === patientId)?.[0];
    return (this.idParameter && parameters.get(this.idParameter)) || undefined;
  }
}

function includesAllValues(reading: Reading, { values }: Reading): boolean {
  const serializedValues = new Set(reading.values.map((value) => JSON.stringify(value)));
  return values.every((value) => serializedValues.has(JSON.stringify(value)));
}

export function getElement(node: Node): Element {
  return node.nodeType === Node.ELEMENT_NODE ? (node as Element) : node.parentElement!;
}

/** Returns the parameters in the query string and in the fragment, where single-page applications store them. */
export function getUrlParameters({ search, hash }: Location): URLSearchParams {
  return new URLSearchParams(`${search}&${hash.split("?")[1] ?? ""}`);
}
