/** The part of the canvas-editor adapter that runs in the page's script context. It receives only the inserted text. */

import type { Rect } from "../../dom/geometry";
import type { Span } from "../../shared/text";
import type { EditorSnapshot } from "../editor";
import { clearTextCache, readCanvasSnapshot, type CanvasCommand } from "./text";

export const CANVAS_REQUEST_EVENT = "yibi-canvas-question";
export const CANVAS_RESPONSE_EVENT = "yibi-canvas-answer";

export type CanvasRequest =
  | { type: "read" }
  | { type: "clearCache" }
  | { type: "caret" }
  | { type: "select"; span: Span }
  | { type: "replace"; span: Span; text: string };

const STYLE_PROPERTIES = ["font", "size", "bold", "italic", "underline", "strikeout", "color", "highlight"];

/** Handles requests for the editors in the `yibiEditors` array or the `editor` global of `targetWindow`. */
export function registerCanvasBridge(targetWindow: Window, signal?: AbortSignal): void {
  const handleRequest = (event: Event) => {
    const proxy = event.composedPath()[0] as HTMLElement;
    const { yibiEditors = [], editor } = targetWindow as { yibiEditors?: unknown[]; editor?: unknown };
    const command = [...yibiEditors, editor]
      .map((candidate) => (candidate as { command?: Partial<CanvasCommand> } | undefined)?.command)
      .find((candidate) => candidate?.getSurroundElementList && candidate.getContainer?.().contains(proxy)) as
      CanvasCommand | undefined;
    if (!command) return;
    event.stopImmediatePropagation();
    const request = JSON.parse((event as CustomEvent<string>).detail) as CanvasRequest;
    proxy.dispatchEvent(
      new CustomEvent(CANVAS_RESPONSE_EVENT, { detail: JSON.stringify(executeRequest(command, request) ?? null) }),
    );
  };
  targetWindow.addEventListener(CANVAS_REQUEST_EVENT, handleRequest, { capture: true, signal });
}

function executeRequest(command: CanvasCommand, request: CanvasRequest): EditorSnapshot | Rect | boolean | null | void {
  switch (request.type) {
    case "read":
      return readCanvasSnapshot(command);
    case "clearCache":
      return clearTextCache(command);
    case "caret":
      return getCaretRect(command);
    case "select":
      return selectSpan(command, request.span);
    case "replace":
      if (selectSpan(command, request.span))
        command.executeInsertElementList([{ ...getStyleAtCaret(command), value: request.text }]);
  }
}

/** Returns the style at the caret. Unlike typed text, inserted text does not inherit it. */
function getStyleAtCaret(command: CanvasCommand): object {
  const adjacentElement = command.getRangeContext()?.startElement ?? {};
  return Object.fromEntries(Object.entries(adjacentElement).filter(([name]) => STYLE_PROPERTIES.includes(name)));
}

/**
 * Selects `span` and returns whether it succeeded. The editor's indexes differ from text offsets at controls and rare
 * characters, so the selection is read back and corrected iteratively.
 */
function selectSpan(command: CanvasCommand, span: Span): boolean {
  for (let attempt = 0; attempt < 8; attempt++) {
    const snapshot = readCanvasSnapshot(command);
    if (!snapshot) return false;
    if (snapshot.start === span.start && snapshot.end === span.end) return true;
    const countCodePointsBetween = (fromOffset: number, toOffset: number) =>
      Math.sign(toOffset - fromOffset) *
      [...snapshot.text.slice(Math.min(fromOffset, toOffset), Math.max(fromOffset, toOffset))].length;
    const { startIndex, endIndex, tableId } = command.getRange();
    command.executeSetRange(
      startIndex + countCodePointsBetween(snapshot.start, span.start),
      endIndex + countCodePointsBetween(snapshot.end, span.end),
      tableId,
    );
  }
  return false;
}

function getCaretRect(command: CanvasCommand): Rect | null {
  const rect = command.getRangeContext()?.rangeRects[0];
  const containerRect = command.getContainer().getBoundingClientRect();
  return rect ? { x: containerRect.x + rect.x, y: containerRect.y + rect.y, width: 0, height: rect.height } : null;
}
