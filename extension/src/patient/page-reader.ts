/** Reads the patient chart from the EHR's page, using the locators of a site profile. */

import type { Observation, Patient } from "../api/types";
import { getVisibleDocuments, isVisible } from "../dom/traversal";
import { queryVisibleElements } from "../dom/visibility";
import { getLocators, isListField, type Locator, type ProfileField, type SiteProfile } from "../settings/site-profile";
import type { ChartWarning, PatientChart } from "../shared/patient-chart";
import { POSITIONAL_SELECTOR_PATTERN, readLocator } from "./field-reader";
import { getFrameKey } from "./frames";
import { PageModel } from "./page-model";
import { getOnlyValue } from "./parse";
import { mergeReadings, type FieldValue, type Reading } from "./reading";
import { getElement, getUrlParameters, SourceHistory, type ReadContext } from "./source-history";

/** Half of the server's limits on the lists of a request, which leaves room for the items from FHIR. */
const MAX_ITEM_COUNT = 500;
const MAX_OBSERVATION_COUNT = 5000;

/** The visible documents at one moment. Each is analyzed at most once, on first use. */
export class PageSnapshot {
  readonly documents = getVisibleDocuments();
  private readonly models = new Map<Document, PageModel>();

  getModel(ownerDocument: Document): PageModel {
    if (!this.models.has(ownerDocument)) this.models.set(ownerDocument, new PageModel(ownerDocument));
    return this.models.get(ownerDocument)!;
  }

  /** Reads `locator` from its frame. `banner` is the element around the patient id. */
  read(locator: Locator, banner?: Element): Reading {
    const documents = this.documents.filter((candidate) => !locator.frame || getFrameKey(candidate) === locator.frame);
    const selector = locator.selector.replace(POSITIONAL_SELECTOR_PATTERN, "$1");
    const matchingDocuments = documents.filter((candidate) => queryVisibleElements(selector, [candidate]).length);
    const bannerDocuments = documents.filter((candidate) => candidate === banner?.ownerDocument);
    const readDocument = (ownerDocument: Document) =>
      readLocator(locator, this.getModel(ownerDocument), banner?.ownerDocument === ownerDocument ? banner : undefined);
    return mergeReadings((matchingDocuments.length ? matchingDocuments : bannerDocuments).map(readDocument));
  }
}

export class PageReader {
  /** The time of the last click or key that could have opened another patient, as `performance.now()`. */
  lastNavigationTime = -Infinity;
  private readonly locators: Locator[];
  private readonly histories = new Map<Locator, SourceHistory>();
  private lastIdReading?: { id: string; nodes: Node[]; fingerprint: string };

  constructor(private readonly profile: SiteProfile) {
    this.locators = getLocators(profile);
  }

  /** Returns the patient id. The page is analyzed again only if the id's nodes have changed, so this is fast. */
  getPatientId(): string | null {
    const { id, nodes = [], fingerprint } = this.lastIdReading ?? {};
    return id && nodes.length && getFingerprint(nodes) === fingerprint ? id : this.readPatientId(new PageSnapshot());
  }

  /** Returns the patient id, or null unless the page displays exactly one distinct id. */
  private readPatientId(snapshot: PageSnapshot): string | null {
    const { idParameter } = this.profile;
    const { values, nodes } = idParameter
      ? {
          values: snapshot.documents.flatMap(({ location }) => getUrlParameters(location).getAll(idParameter)),
          nodes: [],
        }
      : mergeReadings(this.locators.filter(({ field }) => field === "id").map((locator) => snapshot.read(locator)));
    const id = getOnlyValue(values.filter(Boolean)) as string | undefined;
    this.lastIdReading = id ? { id, nodes, fingerprint: getFingerprint(nodes) } : undefined;
    return id ?? null;
  }

  readChart(snapshot = new PageSnapshot()): PatientChart | null {
    const id = this.readPatientId(snapshot);
    if (!id) return null;
    const [idNode] = this.lastIdReading!.nodes;
    const idDocument = idNode?.ownerDocument ?? document;
    const banner = idNode && snapshot.getModel(idDocument).findBanner(getElement(idNode));
    const context = {
      patientId: id,
      idDocument,
      visibleDocuments: snapshot.documents,
      lastNavigationTime: this.lastNavigationTime,
    };
    const warnings: ChartWarning[] = [];

    const readField = (field: ProfileField): FieldValue[] => {
      const readings = this.locators
        .filter((locator) => locator.field === field)
        .map((locator) => this.readCurrentValues(locator, snapshot, context, banner));
      const values = [
        ...new Map(mergeReadings(readings).values.map((value) => [JSON.stringify(value), value])).values(),
      ];
      const maxCount = !isListField(field) ? 1 : field === "observations" ? MAX_OBSERVATION_COUNT : MAX_ITEM_COUNT;
      const problems = readings.map(({ nodes, problem }) => problem ?? (nodes.length ? undefined : "missing"));
      if (values.length > maxCount) problems.push(isListField(field) ? "truncated" : "invalid");
      for (const problem of new Set(problems)) if (problem) warnings.push({ code: `field_${problem}`, field });
      return isListField(field) || values.length === 1 ? values.slice(0, maxCount) : [];
    };
    const readTexts = (field: ProfileField) => readField(field) as string[];

    const chart = {
      id,
      name: readTexts("name")[0],
      department: readTexts("department")[0],
      noteType: readTexts("noteType")[0],
      writer: readTexts("writer")[0],
      patient: {
        sex: readTexts("sex")[0] as Patient["sex"],
        age: readTexts("age")[0],
        conditions: readTexts("conditions"),
        medications: readTexts("medications"),
        allergies: readTexts("allergies"),
        observations: readField("observations") as Observation[],
        notes: readTexts("notes").map((text) => ({ text })),
      },
    };
    const areAllergiesUnread =
      !this.locators.some(({ field }) => field === "allergies") || warnings.some(({ field }) => field === "allergies");
    return { ...chart, warnings, areAllergiesUnread };
  }

  /** Reads `locator`, and withholds values that may belong to another patient than `context.patientId`. */
  private readCurrentValues(locator: Locator, snapshot: PageSnapshot, context: ReadContext, banner?: Element): Reading {
    if (!this.histories.has(locator)) this.histories.set(locator, new SourceHistory());
    const history = this.histories.get(locator)!;
    const reading = snapshot.read(locator, banner);
    const [node] = reading.nodes;
    if (!node) return history.getHiddenReading(context) ?? reading;
    return history.attributeReading(reading, context, updatesWithId(locator.field, node, context.idDocument, banner));
  }
}

/**
 * Returns whether `node` can be assumed to update with the patient id. Consecutive patients often share these values,
 * and a framework then leaves their nodes unchanged.
 */
function updatesWithId(field: ProfileField, node: Node, idDocument: Document, banner: Element | undefined): boolean {
  if (["writer", "noteType", "department"].includes(field)) return true;
  if (field === "allergies" || !isListField(field)) return node.ownerDocument === idDocument;
  return field === "conditions" && Boolean(banner?.contains(node) && !banner.matches("body"));
}

function getFingerprint(nodes: Node[]): string {
  const isDisplayed = (element: Element | null | undefined): boolean =>
    Boolean(element?.ownerDocument.defaultView && isVisible(element)) &&
    (element!.ownerDocument === document || isDisplayed(element!.ownerDocument.defaultView!.frameElement));
  return JSON.stringify(
    nodes.map((node) => [
      node.isConnected && isDisplayed(getElement(node)),
      (node as HTMLInputElement).value ?? node.textContent,
    ]),
  );
}
