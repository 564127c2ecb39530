/** Flattens an element into the text that its reader sees. */

import { isYibiHost } from "../dom/traversal";
import { ACTION_PATTERN, isKnownLabel } from "./vocabulary";

const MAX_TEXT_LENGTH = 20_000;
const SKIPPED_TAGS = new Set(["script", "style", "noscript", "svg", "button", "iframe", "frame", "datalist"]);

/** A text node, a control's value, or a part of either. Empty `text` marks content that must not be read. */
export interface TextRun {
  text: string;
  node: Node;
  /** `node`, or its parent if it is a text node. */
  element: Element;
  /** The visual break before this run. */
  separator: "" | " " | "\n";
}

/** Returns the runs of `root`. Each of `opaqueElements`, and each note field other than `root`, yields an empty run. */
export function collectRuns(root: Element, opaqueElements?: Set<Element>): TextRun[] {
  const runs: TextRun[] = [];
  const uncheckedLabels = new Set<Node>();
  let separator: TextRun["separator"] = "";

  function addRun(text: string, node: Node, element: Element): void {
    runs.push({ text: text.trim().slice(0, MAX_TEXT_LENGTH), node, element, separator });
    separator = "";
  }

  function addBreak(newSeparator: TextRun["separator"]): void {
    if (separator !== "\n" && newSeparator) separator = newSeparator;
  }

  function visitText(node: Text, element: Element, style: CSSStyleDeclaration): void {
    const text = style.whiteSpace.startsWith("pre") ? node.data : node.data.replace(/\s+/g, " ");
    if (/^\s/.test(text)) addBreak(" ");
    if (!text.trim() || style.visibility !== "visible" || ACTION_PATTERN.test(text.trim())) return;
    addRun(text, node, element);
    if (/\s$/.test(text)) addBreak(" ");
  }

  function visitInput(input: HTMLInputElement): void {
    if (input.type === "radio" || input.type === "checkbox") return;
    if (["text", "number", "date", "datetime-local"].includes(input.type) || input === root)
      addRun(input.value, input, input);
  }

  function visitElement(element: Element, isInFlexRow: boolean): void {
    if (SKIPPED_TAGS.has(element.localName) || isYibiHost(element) || uncheckedLabels.has(element)) return;
    const style = getComputedStyle(element);
    if (element !== root && (style.display === "none" || style.textDecorationLine.includes("line-through"))) return;
    const boundary = getBoundary(element, style, isInFlexRow);
    addBreak(boundary);
    // A tooltip labels a value that has no visible label.
    const title = element.getAttribute("title") ?? "";
    if (
      element !== root &&
      isKnownLabel(title) &&
      !isKnownLabel(runs.at(-1)?.text ?? "") &&
      !element.textContent.includes(title)
    )
      addRun(`${title}：`, element, element);
    if (opaqueElements?.has(element) || (element !== root && isNoteField(element))) addRun("", element, element);
    else if (element.localName === "input") visitInput(element as HTMLInputElement);
    else if (element.localName === "textarea") addRun((element as HTMLTextAreaElement).value, element, element);
    else if (element.localName === "select")
      addRun((element as HTMLSelectElement).selectedOptions[0]?.text ?? "", element, element);
    else {
      const isFlexRow = style.display.endsWith("flex") && style.flexDirection === "row";
      const isCollapsed = element.localName === "details" && !element.hasAttribute("open");
      for (const child of element.childNodes) {
        if (uncheckedLabels.has(child) || (isCollapsed && child.nodeName !== "SUMMARY")) continue;
        if (child.nodeType === Node.TEXT_NODE) visitText(child as Text, element, style);
        else if (child.nodeType === Node.ELEMENT_NODE) visitElement(child as Element, isFlexRow);
      }
    }
    addBreak(boundary);
  }

  for (const input of root.querySelectorAll<HTMLInputElement>("input:is([type=radio], [type=checkbox]):not(:checked)"))
    for (const label of input.labels?.length ? input.labels : [getAdjacentLabel(input)])
      if (label) uncheckedLabels.add(label);
  visitElement(root, false);
  return runs;
}

function getAdjacentLabel(input: Element): Node | null {
  return input.nextSibling?.textContent?.trim() ? input.nextSibling : input.nextElementSibling;
}

function isNoteField(element: Element): boolean {
  return element.matches("textarea:read-write, [contenteditable]:read-write");
}

function getBoundary(element: Element, style: CSSStyleDeclaration, isInFlexRow: boolean): TextRun["separator"] {
  if (element.matches("br, li")) return "\n";
  if (style.display === "inline")
    return [style.marginLeft, style.marginRight, style.paddingLeft].some((length) => length !== "0px") ? " " : "";
  return isInFlexRow || style.cssFloat !== "none" || /^inline|^table-cell|^contents/.test(style.display) ? " " : "\n";
}

export function joinRuns(runs: TextRun[]): string {
  return runs
    .map(({ separator, text }) => separator + text)
    .join("")
    .trim()
    .slice(0, MAX_TEXT_LENGTH);
}

export function getText(element: Element): string {
  return joinRuns(collectRuns(element));
}

/** Returns the child of `ancestor` that contains `node`. */
export function getChildContaining(ancestor: Node, node: Node): Node {
  while (node.parentNode && node.parentNode !== ancestor) node = node.parentNode;
  return node;
}

export function getCommonAncestor(element: Element, ...nodes: Node[]): Element {
  while (element.parentElement && !nodes.every((node) => element.contains(node))) element = element.parentElement;
  return element;
}

/** Returns whether both nodes are elements with the same tag and first class, as the items of one list are. */
export function areAlike(first: Node, second: Node): boolean {
  return (
    first.nodeType === Node.ELEMENT_NODE &&
    first.nodeName === second.nodeName &&
    (first as Element).classList[0] === (second as Element).classList[0]
  );
}

/** Splits `runs` at line breaks and between tags, and returns the text of each item. */
export function splitListItems(runs: TextRun[]): string[] {
  const items: TextRun[][] = [];
  for (const [index, run] of runs.entries()) {
    const previousRun = runs[index - 1];
    if (previousRun && run.separator !== "\n" && !areSeparateTags(previousRun, run)) items.at(-1)!.push(run);
    else items.push([run]);
  }
  return items.map(joinRuns);
}

function areSeparateTags(firstRun: TextRun, secondRun: TextRun): boolean {
  const parent = getCommonAncestor(firstRun.element, secondRun.node);
  const [first, second] = [getChildContaining(parent, firstRun.node), getChildContaining(parent, secondRun.node)];
  if (first === second || parent.matches("tr, li") || !areAlike(first, second)) return false;
  return Boolean(secondRun.separator || (first as Element).className);
}
