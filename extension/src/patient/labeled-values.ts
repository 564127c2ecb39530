/** Pairs the labels in a page's text with their values. */

import { isListField, PROFILE_FIELDS } from "../settings/site-profile";
import { areAlike, getChildContaining, getCommonAncestor, type TextRun } from "./text-runs";
import { isKnownLabel, isLabelOf, normalizeLabel } from "./vocabulary";

const MAX_LABEL_LENGTH = 16;
/** Any colon except one inside a time of day. */
const COLON_PATTERN = /(?<!(?<![A-SU-Za-z\d])\d{1,2})[:：]|[:：](?!\d)/g;
const WORD_BOUNDARY_PATTERN = /[\s|｜;；,，(（[]/;
export const NAVIGATION_SELECTOR =
  "nav, [role=tab], [role=menu], [role=menuitem], [role=tree], .tabs-header, .layui-tab-title, .layui-nav, li > a";
export const HEADING_SELECTOR = "h1, h2, h3, h4, h5, h6, legend, summary, [class*=head], [class*=title], .hd";
const DECORATION_SELECTOR =
  "br, hr, i, svg, img, a, button, [type=radio], [type=checkbox], [class*=icon], [class*=tool]";

export interface LabeledValue {
  /** The result of `normalizeLabel`. */
  label: string;
  labelRun: ClassifiedRun;
  runs: TextRun[];
  /** The element after the label that contains the value, including any nested labels. */
  valueElement?: Element;
}

export interface ClassifiedRun extends TextRun {
  labelStyle?: "colon" | "bare";
}

/** Splits `runs` so that each label is a run of its own, with `labelStyle` set. */
export function splitLabels(runs: TextRun[]): ClassifiedRun[] {
  const parts: ClassifiedRun[] = [];
  for (const run of runs) {
    let { text } = run;
    const previousPart = parts.at(-1);
    if (/^[:：]/.test(text) && previousPart?.text && previousPart.text.length <= MAX_LABEL_LENGTH) {
      previousPart.labelStyle = "colon";
      if (!(text = text.slice(1).trim())) continue;
    }
    const isBareLabel = !/[:：]/.test(text) && isKnownLabel(text) && !run.element.closest(NAVIGATION_SELECTOR);
    if (isBareLabel) parts.push({ ...run, text, labelStyle: "bare" });
    else parts.push(...splitAtColons({ ...run, text: insertColons(text) }));
  }
  return parts;
}

/** Rewrites "住院号 A100", "【过敏】青霉素" and "T36.5℃" with colons. Sentences are left unchanged. */
function insertColons(text: string): string {
  if (text.includes("。")) return text;
  return text
    .replace(/【([^【】]{2,8})】(?![:：])/g, (match, label: string) => (isKnownLabel(label) ? ` ${label}：` : match))
    .replace(
      /(?<=^|[\s|｜])(?<![:：]\s*)(\p{Script=Han}{2,6})(?:\s+(?=[^\s:：])|(?=[A-Z]{0,3}\d))/gu,
      (match, label: string) => (isKnownLabel(label) ? `${label}：` : match),
    )
    .replace(/(?<=^|[\s|｜,，])(T|P|R|HR|RR|BP|SpO2)\s*(?=[\d./]+\s*(?:℃|°C|次|mmHg|bpm|%))/g, "$1：")
    .replace(/^(欢迎您?)[,，!！]/, "$1：");
}

function splitAtColons(run: TextRun): ClassifiedRun[] {
  const parts: ClassifiedRun[] = [];
  const addPart = (text: string, labelStyle?: "colon") =>
    text.trim() && parts.push({ ...run, text: text.trim(), separator: parts.length ? " " : run.separator, labelStyle });
  let offset = 0;
  for (const { index } of run.text.matchAll(COLON_PATTERN)) {
    const labelStart = findLabelStart(run.text, offset, index);
    if (labelStart === undefined) continue;
    addPart(run.text.slice(offset, labelStart));
    addPart(run.text.slice(labelStart, index), "colon");
    offset = index + 1;
  }
  addPart(run.text.slice(offset));
  return parts.length ? parts : [run];
}

/** Returns the start of the label that ends at `colonIndex`. `offset` is the end of the previous label, or 0. */
function findLabelStart(text: string, offset: number, colonIndex: number): number | undefined {
  let [wordStart, unspacedStart]: (number | undefined)[] = [];
  for (let start = Math.max(offset, colonIndex - MAX_LABEL_LENGTH); start < colonIndex; start++) {
    const candidate = text.slice(start, colonIndex);
    if (!/^[\p{L}*]/u.test(candidate)) continue;
    const isAtBoundary = start === 0 || WORD_BOUNDARY_PATTERN.test(text[start - 1]!);
    if (isKnownLabel(candidate)) {
      if (isAtBoundary) return start;
      if (/\p{Script=Han}{2}/u.test(candidate)) unspacedStart ??= start;
    } else if (isAtBoundary && !/[)）]$/.test(candidate.replace(/[(（].*[)）]$/, ""))) wordStart = start;
  }
  // In "姓名：张三性别：男" a label directly follows a value, whereas "紧急联系人姓名：" is one unknown label.
  return wordStart ?? (offset ? unspacedStart : undefined);
}

/** Returns each label in `runs`, with the runs that the page's structure assigns to it. */
export function pairLabels(runs: ClassifiedRun[]): LabeledValue[] {
  const labelIndexes = runs.flatMap((run, index) => (run.labelStyle ? [index] : []));
  return labelIndexes.map((runIndex, index) => {
    const labelRun = runs[runIndex]!;
    let valueIndex = runIndex + 1;
    while (labelRun.labelStyle === "bare" && isHeadingControl(labelRun, runs[valueIndex])) valueIndex++;
    const followingRuns = runs.slice(valueIndex, labelIndexes[index + 1]);
    const nextRun = runs[valueIndex];
    const isInline = nextRun && labelRun.node.contains(nextRun.node);
    const tileRuns = findTileValue(runs, runIndex);
    const value = tileRuns
      ? { runs: tileRuns }
      : isInline
        ? { runs: takeInlineRuns(labelRun.element, followingRuns) }
        : nextRun && findSiblingValue(labelRun, runs[runIndex - 1], nextRun, followingRuns);
    return {
      label: normalizeLabel(labelRun.text),
      labelRun,
      ...value,
      runs: extendNumberedList(value?.runs ?? [], followingRuns),
    };
  });
}

/** Returns the value of a tile that displays a vital sign above its label, and nothing else. */
function findTileValue(runs: ClassifiedRun[], labelIndex: number): TextRun[] | undefined {
  const [labelRun, previousRun, nextRun] = [runs[labelIndex]!, runs[labelIndex - 1], runs[labelIndex + 1]];
  if (labelRun.labelStyle !== "bare" || !previousRun || !isLabelOf(normalizeLabel(labelRun.text), "vital"))
    return undefined;
  const tile = getCommonAncestor(labelRun.element, previousRun.node);
  // A tile holds at most a number and a unit.
  const valueRuns = runs.slice(Math.max(0, labelIndex - 3), labelIndex).filter(({ node }) => tile.contains(node));
  const isTile =
    valueRuns.length < 3 && !valueRuns.some((run) => run.labelStyle) && !(nextRun && tile.contains(nextRun.node));
  return isTile && /^\d/.test(valueRuns[0]!.text) ? valueRuns : undefined;
}

/** Returns whether `run` is a count or a link in the heading of the list that `labelRun` names. */
function isHeadingControl(labelRun: TextRun, run: ClassifiedRun | undefined): boolean {
  if (
    !run ||
    run.labelStyle ||
    !PROFILE_FIELDS.some((field) => isListField(field) && isLabelOf(normalizeLabel(labelRun.text), field))
  )
    return false;
  const isControl =
    /^[(（]?共?\d+[条项]?[)）]?$/.test(run.text) ||
    Boolean(run.element.closest("a, [class*=extra], [class*=tool], [class*=more]"));
  return isControl && getCommonAncestor(labelRun.element, run.node).matches(HEADING_SELECTOR);
}

/** Appends the `followingRuns` that continue the numbering of `valueRuns`, as separate paragraphs do. */
function extendNumberedList(valueRuns: TextRun[], followingRuns: TextRun[]): TextRun[] {
  const getNumber = (run: TextRun | undefined) => Number(/^(\d{1,2})[.、．]\s*\S/.exec(run?.text ?? "")?.[1]);
  const lastNumber = getNumber(valueRuns.at(-1));
  return [
    ...valueRuns,
    ...takeWhile(followingRuns.slice(valueRuns.length), (run, index) => getNumber(run) === lastNumber + index + 1),
  ];
}

function takeWhile<T>(items: T[], predicate: (item: T, index: number) => boolean): T[] {
  const endIndex = items.findIndex((item, index) => !predicate(item, index));
  return endIndex < 0 ? items : items.slice(0, endIndex);
}

function takeInlineRuns(parent: Element, runs: TextRun[]): TextRun[] {
  return takeWhile(
    runs,
    (run, index) => parent.contains(run.node) && (!index || run.element === parent || run.separator !== "\n"),
  );
}

/** Returns the value in the nodes after `labelRun`, or undefined if the label's own value element is empty. */
function findSiblingValue(
  labelRun: ClassifiedRun,
  previousRun: TextRun | undefined,
  nextRun: TextRun,
  followingRuns: TextRun[],
): Pick<LabeledValue, "runs" | "valueElement"> | undefined {
  const parent = getCommonAncestor(labelRun.element, nextRun.node);
  const [labelNode, valueNode] = [getChildContaining(parent, labelRun.node), getChildContaining(parent, nextRun.node)];
  if (previousRun && previousRun.node !== labelRun.node && labelNode.contains(previousRun.node)) return undefined;
  for (let node: Node = labelRun.node; node !== parent; node = node.parentNode!)
    for (let sibling = node.nextSibling; sibling && sibling !== valueNode; sibling = sibling.nextSibling)
      if (isEmptyValueElement(sibling)) return undefined;
  if (valueNode.nodeType === Node.TEXT_NODE) return { runs: takeInlineRuns(parent, followingRuns) };

  const valueElement = valueNode as Element;
  const isCell = valueElement.matches("td, th");
  const isOnlyLabel = !previousRun || !parent.contains(previousRun.node);
  // A bare 过敏 among other badges, or 诊断 among other tabs, labels nothing.
  const isListItem =
    areAlike(labelNode, valueNode) && (!isOnlyLabel || parent.children.length > 2 || valueElement.className);
  if (labelRun.labelStyle === "bare" && !isCell && isListItem && !isLabelOf(normalizeLabel(labelRun.text), "vital"))
    return undefined;
  const isRepeatable = Boolean(valueElement.className) || valueElement.matches("p, li, dd");
  const runs = takeWhile(followingRuns, ({ node }) => {
    if (!parent.contains(node)) return false;
    const child = getChildContaining(parent, node);
    if (child === valueNode) return true;
    if (isCell || areAlike(child, labelNode)) return false;
    return isOnlyLabel || child.nodeType === Node.TEXT_NODE || (isRepeatable && areAlike(child, valueNode));
  });
  return { runs, valueElement };
}

function isEmptyValueElement(node: Node): boolean {
  if (node.nodeType !== Node.ELEMENT_NODE || node.textContent?.trim()) return false;
  return !(node as Element).matches(DECORATION_SELECTOR) && (node as Element).checkVisibility();
}
