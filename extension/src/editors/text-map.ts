/**
 * Maps between the plain-text offsets of a rich text field and DOM positions. The text is what a reader sees: hidden and
 * struck-out text is omitted, and a form control contributes its value.
 */

import type { Span } from "../shared/text";

const BLOCK_TAGS = new Set(
  "address article blockquote br dd div dt h1 h2 h3 h4 h5 h6 li p pre section td th".split(" "),
);
const IGNORED_TAGS = new Set(["script", "style", "template", "button"]);
const CONTROL_TAGS = new Set(["input", "select", "textarea"]);
const VALUELESS_INPUT_TYPES = new Set(["password", "button", "submit", "reset", "image", "file"]);
const UNCHECKED_SELECTOR = ":is([type=checkbox], [type=radio]):not(:checked)";
/** Excludes the zero-width characters that editors insert around the caret. */
const VISIBLE_TEXT_PATTERN = /[^\u200b\u2060\ufeff]+/g;

export type DomPosition = [node: Node, offset: number];

/** A substring of one text node, or a zero-length run at the start of a line or on either side of a control. */
interface TextRun {
  node: Node;
  offset: number;
  start: number;
  length: number;
}

export class DomTextMap {
  text = "";
  private readonly runs: TextRun[] = [];
  private readonly omittedElements: Element[] = [];
  /** The spans of the controls' values, and an empty span at each omitted element. */
  private readonly protectedSpans: Span[] = [];
  private readonly rootVisibility: string;
  private isLineOpen = false;
  private hasPendingNewline = false;

  constructor(private readonly root: HTMLElement) {
    this.rootVisibility = getComputedStyle(root).visibility;
    this.addChildren(root);
    this.text = this.text.replaceAll("\u00a0", " ");
  }

  isOmitted(node: Node): boolean {
    return this.omittedElements.some((element) => element.contains(node));
  }

  /** Returns whether replacing `span` would delete a control or a tracked revision. */
  containsProtectedContent({ start, end }: Span): boolean {
    return this.protectedSpans.some((span) => start < span.end && span.start < end);
  }

  toTextOffset([node, offset]: DomPosition): number {
    const targetRange = this.root.ownerDocument.createRange();
    targetRange.setStart(node, offset);
    let [low, high] = [0, this.runs.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const run = this.runs[middle]!;
      if (targetRange.comparePoint(run.node, run.offset) <= 0) low = middle + 1;
      else high = middle;
    }
    const [previousRun, nextRun] = [this.runs[low - 1], this.runs[low]];
    if (previousRun?.node === node && previousRun.length)
      return previousRun.start + Math.min(offset - previousRun.offset, previousRun.length);
    // Between nodes: use the start of the next run if it is in the same element, as at the start of a paragraph.
    if (nextRun && node.contains(nextRun.node) && !(previousRun && node.contains(previousRun.node)))
      return nextRun.start;
    return previousRun ? previousRun.start + previousRun.length : 0;
  }

  /** Returns the DOM position of `offset`. At a run boundary, `affinity` selects the run, and thus the formatting. */
  toDomPosition(offset: number, affinity: "back" | "forward"): DomPosition {
    const containingRuns = this.runs.filter(({ start, length }) => start <= offset && offset <= start + length);
    const nonEmptyRuns = containingRuns.filter((run) => run.length);
    const run = (affinity === "back" ? nonEmptyRuns[0] : nonEmptyRuns.at(-1)) ?? containingRuns[0];
    // An offset inside a control's value has no position of its own.
    const nextRun = run ? undefined : this.runs.find(({ start }) => start > offset);
    if (nextRun) return [nextRun.node, nextRun.offset];
    return run ? [run.node, run.offset + offset - run.start] : [this.root, this.root.childNodes.length];
  }

  private addChildren(parent: Node): void {
    let index = 0;
    for (let node = parent.firstChild; node; node = node.nextSibling, index++) {
      if (node.nodeType === Node.TEXT_NODE) this.addText(node as Text);
      else if (node.nodeType === Node.ELEMENT_NODE) this.addElement(node as HTMLElement, index);
    }
  }

  private addElement(element: HTMLElement, index: number): void {
    const tagName = element.localName;
    if (IGNORED_TAGS.has(tagName)) return;
    if (tagName !== "br" && this.shouldOmit(element)) {
      this.omittedElements.push(element);
      if (element.textContent) this.protectedSpans.push({ start: this.text.length, end: this.text.length });
      return;
    }
    if (CONTROL_TAGS.has(tagName)) return this.addControl(element, index);
    if (tagName === "br") this.addRun(element.parentNode!, index, "");
    if (BLOCK_TAGS.has(tagName)) this.endLine();
    this.addChildren(element);
    if (BLOCK_TAGS.has(tagName)) this.endLine();
  }

  private shouldOmit(element: HTMLElement): boolean {
    const { display, visibility, textDecorationLine } = getComputedStyle(element);
    return (
      display === "none" ||
      (visibility !== "visible" && this.rootVisibility === "visible") ||
      textDecorationLine.includes("line-through") ||
      element.localName === "del" ||
      (element.localName === "label" && !!(element as HTMLLabelElement).control?.matches(UNCHECKED_SELECTOR))
    );
  }

  private addControl(control: HTMLElement, index: number): void {
    this.addRun(control.parentNode!, index, "");
    const start = this.text.length;
    this.text += getControlText(control);
    this.protectedSpans.push({ start, end: this.text.length });
    this.addRun(control.parentNode!, index + 1, "");
  }

  private addText(node: Text): void {
    const { data } = node;
    const isIndentation = !this.isLineOpen && /^[ \t\r]*\n[ \t\r\n]*$/.test(data);
    if (isIndentation) return;
    if (/^[\u200b\u2060\ufeff]+$/.test(data)) this.addRun(node, 0, "");
    for (const { 0: visibleText, index } of data.matchAll(VISIBLE_TEXT_PATTERN)) this.addRun(node, index, visibleText);
  }

  private addRun(node: Node, offset: number, text: string): void {
    if (this.hasPendingNewline) this.text += "\n";
    this.runs.push({ node, offset, start: this.text.length, length: text.length });
    this.text += text;
    [this.isLineOpen, this.hasPendingNewline] = [true, false];
  }

  private endLine(): void {
    this.hasPendingNewline ||= this.isLineOpen;
    this.isLineOpen = false;
  }
}

function getControlText(control: HTMLElement): string {
  if (control.matches("select")) {
    // By convention, a prompt such as 请选择 is an option with an empty value.
    const options = [...control.selectedOptions].filter(({ value }) => value);
    return options.map(({ text }) => text).join("、");
  }
  const { type, value, checked, labels } = control as HTMLInputElement;
  if (type !== "checkbox" && type !== "radio") return VALUELESS_INPUT_TYPES.has(type) ? "" : value;
  // A label is read only if its control is checked, so it needs no mark.
  if (labels?.length) return "";
  return checked ? "☑" : "☐";
}
