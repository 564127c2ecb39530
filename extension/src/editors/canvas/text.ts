/** Reads a canvas-editor document as plain text. */

import type { Rect } from "../../dom/geometry";
import type { EditorSnapshot } from "../editor";

interface CanvasElement {
  value: string;
  type?: string;
  valueList?: CanvasElement[];
  control?: { value?: CanvasElement[] | null };
}

/** The used subset of canvas-editor's `command` API. Its indexes count rendered characters. */
export interface CanvasCommand {
  getContainer(): HTMLElement;
  getOptions(): { mode: string };
  getRange(): { startIndex: number; endIndex: number; tableId?: string };
  getRangeText(): string;
  getRangeContext(): { rangeRects: Rect[]; startElement: CanvasElement } | null;
  getSurroundElementList(options: { direction: "before" | "after"; length: number }): CanvasElement[] | null;
  executeSetRange(start: number, end: number, tableId?: string): void;
  executeInsertElementList(elements: CanvasElement[]): void;
}

/** The number of characters reread on each side of the caret during typing. The editor clones each character read. */
const CARET_WINDOW_LENGTH = 200;

interface TextCache {
  tableId?: string;
  /** The text before `prefixEndIndex`. `textAfterPrefix` is used to validate it. */
  prefix: string;
  prefixEndIndex: number;
  textAfterPrefix: string;
  /** The text after the selection. `suffixStart` is used to validate it. */
  suffix: string;
  suffixStart: string;
}

const textCaches = new WeakMap<CanvasCommand, TextCache>();

export function clearTextCache(command: CanvasCommand): void {
  textCaches.delete(command);
}

export function readCanvasSnapshot(command: CanvasCommand): EditorSnapshot | null {
  const { startIndex } = command.getRange();
  if (startIndex < 0 || ["readonly", "print"].includes(command.getOptions().mode)) return null;
  const [before, after] = readWithCache(command) ?? readAndCache(command);
  const selectedText = command.getRangeText();
  return { text: before + selectedText + after, start: before.length, end: before.length + selectedText.length };
}

/** Returns the text before and after the selection, or null if the cache does not match the text near the selection. */
function readWithCache(command: CanvasCommand): [string, string] | null {
  const { startIndex, tableId } = command.getRange();
  const cache = textCaches.get(command);
  if (!cache || cache.tableId !== tableId || startIndex < cache.prefixEndIndex) return null;
  const nearbyText = readAdjacentText(command, "before", startIndex - cache.prefixEndIndex);
  return nearbyText.startsWith(cache.textAfterPrefix) &&
    readAdjacentText(command, "after", CARET_WINDOW_LENGTH) === cache.suffixStart
    ? [cache.prefix + nearbyText, cache.suffix]
    : null;
}

function readAndCache(command: CanvasCommand): [string, string] {
  // Index 0 is a placeholder before the first character.
  const { startIndex, tableId } = command.getRange();
  const [before, after] = [
    readAdjacentText(command, "before", startIndex),
    readAdjacentText(command, "after", Number.MAX_SAFE_INTEGER),
  ];
  const prefixEndIndex = Math.max(0, startIndex - CARET_WINDOW_LENGTH);
  const nearbyText = readAdjacentText(command, "before", startIndex - prefixEndIndex);
  const prefix = before.slice(0, before.length - nearbyText.length);
  const cache: TextCache = {
    tableId,
    prefix,
    prefixEndIndex,
    textAfterPrefix: nearbyText.slice(0, CARET_WINDOW_LENGTH / 2),
    suffix: after,
    suffixStart: readAdjacentText(command, "after", CARET_WINDOW_LENGTH),
  };
  // A control yields different text when a read splits it.
  if (prefix + nearbyText === before) textCaches.set(command, cache);
  else clearTextCache(command);
  return [before, after];
}

function readAdjacentText(command: CanvasCommand, direction: "before" | "after", length: number): string {
  return getElementsText(command.getSurroundElementList({ direction, length }));
}

function getElementsText(elements: CanvasElement[] | null | undefined): string {
  const getElementText = ({ type, value, valueList, control }: CanvasElement) =>
    type === "image" || type === "table" ? "\n" : value + getElementsText(valueList ?? control?.value);
  return (elements ?? []).map(getElementText).join("").replaceAll("\u200b", "\n");
}
