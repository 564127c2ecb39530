import type { Rect } from "../../dom/geometry";
import type { Span } from "../../shared/text";
import type { Editor, EditorSnapshot } from "../editor";
import { CANVAS_REQUEST_EVENT, CANVAS_RESPONSE_EVENT, type CanvasRequest } from "./bridge";

/**
 * The adapter for canvas-editor, which renders to a canvas behind a proxy textarea. Only bridge.ts can read its text.
 */
export class CanvasEditor implements Editor {
  readonly element: HTMLElement;
  readonly needsPageBridge = true;

  constructor(private readonly proxy: HTMLElement) {
    this.element = proxy.parentElement!;
  }

  readSnapshot(): EditorSnapshot | null {
    return this.sendRequest<EditorSnapshot>({ type: "read" });
  }

  clearTextCache(): void {
    this.sendRequest({ type: "clearCache" });
  }

  selectSpan(span: Span): void {
    this.proxy.focus({ preventScroll: true });
    this.sendRequest({ type: "select", span });
  }

  replaceSpan(span: Span, text: string): void {
    this.proxy.focus({ preventScroll: true });
    this.sendRequest({ type: "replace", span, text });
  }

  getCaretRect(): Rect | null {
    return this.sendRequest<Rect>({ type: "caret" });
  }

  /** Sends `request` to the bridge. Events cross script contexts synchronously, provided that `detail` is a string. */
  private sendRequest<T>(request: CanvasRequest): T | null {
    let response: T | null = null;
    const handleResponse = (event: Event) => (response = JSON.parse((event as CustomEvent<string>).detail) as T | null);
    this.proxy.addEventListener(CANVAS_RESPONSE_EVENT, handleResponse);
    this.proxy.dispatchEvent(
      new CustomEvent(CANVAS_REQUEST_EVENT, { detail: JSON.stringify(request), composed: true }),
    );
    this.proxy.removeEventListener(CANVAS_RESPONSE_EVENT, handleResponse);
    return response;
  }
}
