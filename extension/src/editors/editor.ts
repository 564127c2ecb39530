import type { Rect } from "../dom/geometry";
import type { Span } from "../shared/text";

/** A field's plain text and selection. */
export interface EditorSnapshot extends Span {
  text: string;
}

/** A plain-text interface to one type of editor. */
export interface Editor {
  /** The visible element of the field. */
  readonly element: HTMLElement;
  /** Whether the adapter calls the editor's API through page-bridge.ts. */
  readonly needsPageBridge?: boolean;
  /** Returns the text and selection, or null if the field is not editable or has no caret. */
  readSnapshot(): EditorSnapshot | null;
  /** Clears the cache of an editor that caches text far from the caret, so that `readSnapshot` rereads all of it. */
  clearTextCache?(): void;
  /** Focuses the field, selects `span` and scrolls it into view. */
  selectSpan(span: Span): void;
  /** Replaces `span` with `text` as one undo step and notifies the application. Some editors render asynchronously. */
  replaceSpan(span: Span, text: string): void | Promise<void>;
  /** Returns the rect of the selection's start, in the viewport of the field's document. */
  getCaretRect(): Rect | null;
  /** Returns `text` as this field would store it, or null if it cannot replace `span`, as at the length limit. */
  constrainText?(span: Span, text: string): string | null;
}

export function isSameSnapshot(current: EditorSnapshot | null, previous: EditorSnapshot): boolean {
  return current?.start === previous.start && current.end === previous.end && current.text === previous.text;
}
