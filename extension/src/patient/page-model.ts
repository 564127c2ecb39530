/** The grids and labeled values that one document displays. */

import { classifyGrid } from "./grid-reader";
import { findGrids, type Grid } from "./grids";
import { HEADING_SELECTOR, pairLabels, splitLabels, type ClassifiedRun, type LabeledValue } from "./labeled-values";
import { DATE_PATTERN } from "./observations";
import { parseAge, parseSex } from "./parse";
import { areAlike, collectRuns, getChildContaining, getText, joinRuns, type TextRun } from "./text-runs";
import { getLabelRank, isLabelOf, normalizeLabel, OTHER_SUBJECT_PATTERN } from "./vocabulary";

const MAX_BANNER_LENGTH = 500;
const MAX_TITLE_LENGTH = 100;
const MAX_HEADING_LENGTH = 12;
const RESULT_TEXT_PATTERN = /\d\s*(?:[\w^μµ]+\/[dmμu]?l|℃|mmHg|%)/i;

/** A snapshot of `ownerDocument`. Lists of patients are excluded. */
export class PageModel {
  readonly grids: Grid[];
  readonly runs: ClassifiedRun[];
  readonly labeledValues: LabeledValue[];

  constructor(readonly ownerDocument: Document) {
    const grids = findGrids(ownerDocument);
    const gridElements = grids.flatMap(({ headerRows, rows }) =>
      [...headerRows, ...rows].flatMap(({ element, cells }) => [element, ...cells.map((cell) => cell.element)]),
    );
    const runs = ownerDocument.body ? splitLabels(collectRuns(ownerDocument.body, new Set(gridElements))) : [];
    const entries = pairLabels(runs);
    const excludedRuns = new Set(
      entries.filter(describesOtherSubject).flatMap((entry) => [entry.labelRun, ...entry.runs]),
    );
    const labeledValues = entries.filter(({ labelRun }) => !excludedRuns.has(labelRun));
    const cards = findPatientCards(runs, labeledValues);
    const isOutsideCards = ({ element }: TextRun) => !getAncestors(element).some((ancestor) => cards.has(ancestor));
    this.grids = grids;
    this.runs = runs.filter((run) => !excludedRuns.has(run) && (!cards.size || isOutsideCards(run)));
    this.labeledValues = [
      ...labeledValues.filter(({ labelRun }) => isOutsideCards(labelRun)),
      ...grids.flatMap(readBannerGrid),
    ];
  }

  /** Returns the smallest ancestor of `idElement` that also displays a sex or an age, if it is short enough. */
  findBanner(idElement: Element): Element | undefined {
    for (const ancestor of getAncestors(idElement)) {
      const text = this.getUnlabeledText([ancestor]);
      if (ancestor.textContent.replace(/\s/g, "").length > MAX_BANNER_LENGTH && !ancestor.matches("body")) break;
      if (text.length <= MAX_BANNER_LENGTH && (parseSex(text) ?? parseAge(text))) return ancestor;
    }
    return undefined;
  }

  /** Returns the text in `elements` that has no label, or has a label of the patient's id, name, sex or age. */
  getUnlabeledText(elements: Element[]): string {
    const isDemographic = (label: string) =>
      (["id", "name", "sex", "age"] as const).some((kind) => isLabelOf(label, kind));
    const otherRuns = new Set(
      this.labeledValues.flatMap(({ label, runs }) => (isDemographic(label) ? [] : runs.slice(0, 1))),
    );
    return this.runs
      .filter((run) => !run.labelStyle && !otherRuns.has(run) && elements.some((element) => element.contains(run.node)))
      .map(({ text }) => text)
      .join(" ");
  }

  /** Returns the labeled time in the closest ancestor of `element` that contains no other grid of results. */
  findLabeledTime(element: Element): string | undefined {
    const times = this.labeledValues
      .filter(({ label }) => isLabelOf(label, "time"))
      .sort((first, second) => getLabelRank(first.label, "time") - getLabelRank(second.label, "time"));
    for (const ancestor of getAncestors(element)) {
      if (
        this.grids.some(
          (grid) =>
            grid.element !== element && ancestor.contains(grid.element) && classifyGrid(grid) === "observations",
        )
      )
        break;
      const nearbyTimes = times.filter(({ labelRun: { node } }) => {
        if (!ancestor.contains(node)) return false;
        // A time in a block with results of its own belongs to those results.
        const block = getChildContaining(ancestor, node);
        return (
          element.contains(block) ||
          block.nodeType === Node.TEXT_NODE ||
          !RESULT_TEXT_PATTERN.test(block.textContent ?? "")
        );
      });
      const [time, nextTime] = nearbyTimes;
      // The note being written has a 记录时间 too.
      if (!time || (time.label === "记录时间" && ancestor.querySelector("textarea, iframe, [contenteditable]")))
        continue;
      return nextTime?.label === time.label ? undefined : DATE_PATTERN.exec(joinRuns(time.runs))?.[0];
    }
    return undefined;
  }

  /** Returns the caption of `grid`, or the short text directly before it. */
  getGridTitle({ element }: Grid): string {
    let wrapper = element;
    while (!wrapper.previousElementSibling && wrapper.parentElement?.matches("div")) wrapper = wrapper.parentElement;
    const titleElement = element.querySelector(":scope > caption") ?? wrapper.previousElementSibling;
    if (!titleElement?.checkVisibility() || titleElement.querySelector("table, li") || titleElement.matches("table"))
      return "";
    const title = getText(titleElement);
    // A patient banner holds the dates of birth and admission.
    const isBanner = this.labeledValues.some(
      ({ label, labelRun }) =>
        titleElement.contains(labelRun.node) && (isLabelOf(label, "id") || /入院|出生/.test(label)),
    );
    return title.length > MAX_TITLE_LENGTH || title.includes("。") || isBanner || parseSex(title) ? "" : title;
  }
}

function getAncestors(element: Element): Element[] {
  const ancestors = [];
  for (let ancestor: Element | null = element; ancestor?.parentElement; ancestor = ancestor.parentElement)
    ancestors.push(ancestor);
  return ancestors;
}

/** Returns whether the label is in a sentence, or under a heading about a relative or an earlier visit. */
function describesOtherSubject({ label, labelRun: { node, element, text } }: LabeledValue): boolean {
  if (isLabelOf(label, "other")) return false;
  const precedingText = node.textContent?.split(text)[0] ?? "";
  // An allergy remains relevant, whichever note or visit recorded it.
  if (precedingText.includes("。") && !isLabelOf(label, "allergies")) return true;
  const isSubjectTitle = (title = "") =>
    title.length <= MAX_HEADING_LENGTH && !/[:：]\s*\S/.test(title) && OTHER_SUBJECT_PATTERN.test(title);
  if (isSubjectTitle(precedingText.trim().split(/\s/)[0])) return true;
  return getAncestors(element).some(({ parentElement, previousElementSibling: heading }) => {
    const title = heading?.matches("h3, h4, h5, h6") ? heading : parentElement!.firstElementChild;
    return Boolean(
      title?.matches(HEADING_SELECTOR) && !title.contains(node) && isSubjectTitle(title.textContent.trim()),
    );
  });
}

/** Returns the labeled values of a banner that has its labels in one row and its values in the next. */
function readBannerGrid(grid: Grid): LabeledValue[] {
  if (grid.rows.length !== 1 || classifyGrid(grid) !== "patients") return [];
  return grid.headerRows.at(-1)!.cells.flatMap(({ element, text }, index) => {
    const valueElement = grid.rows[0]!.cells[index]?.element;
    const labelRun: TextRun = { text, node: element, element, separator: "" };
    return valueElement ? [{ label: normalizeLabel(text), labelRun, runs: collectRuns(valueElement) }] : [];
  });
}

/** Returns the elements that are alike siblings and display different ids, names or ages: the cards of a ward list. */
function findPatientCards(runs: TextRun[], labeledValues: LabeledValue[]): Set<Element> {
  const identifiers = [
    ...labeledValues
      .filter(({ label, runs }) => runs[0]?.text && (isLabelOf(label, "id") || isLabelOf(label, "name")))
      .map(({ label, runs }) => ({ key: label, value: runs[0]!.text.split(/\s/)[0], element: runs[0]!.element })),
    ...runs
      .filter(({ text }) => text.length < 30 && /\d岁/.test(text))
      .map(({ text, element }) => ({ key: "age", value: parseAge(text), element })),
  ].filter(({ value, element }) => value && !element.matches("input:read-write"));
  const membersByParent = new Map<Element, { key: string; value?: string; child: Element; identifier: object }[]>();
  for (const identifier of identifiers)
    for (const child of getAncestors(identifier.element)) {
      const members = membersByParent.get(child.parentElement!) ?? [];
      members.push({ ...identifier, child, identifier });
      membersByParent.set(child.parentElement!, members);
    }
  const cards = new Set<Element>();
  const listedIdentifiers = new Set<object>();
  // Deepest first, so that a sidebar's cards do not make the sidebar and the main pane look like two cards.
  const parents = [...membersByParent.keys()].sort(
    (first, second) => getAncestors(second).length - getAncestors(first).length,
  );
  for (const parent of parents) {
    const members = membersByParent.get(parent)!.filter(({ identifier }) => !listedIdentifiers.has(identifier));
    for (const { key, value, child } of members)
      if (
        members.some(
          (other) =>
            other.key === key && other.value !== value && other.child !== child && areAlike(other.child, child),
        )
      )
        cards.add(child);
    for (const { child, identifier } of members) if (cards.has(child)) listedIdentifiers.add(identifier);
  }
  return cards;
}
