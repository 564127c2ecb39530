import type { Rect } from "../dom/geometry";
import type { Span } from "../shared/text";
import { CaretMirror, type TextField } from "./caret-mirror";
import type { Editor, EditorSnapshot } from "./editor";
import { OptionListDetector } from "./page-popups";

/** The adapter for a textarea or text input, whether uncontrolled or controlled by a framework. */
export class PlainTextEditor implements Editor {
  private readonly mirror: CaretMirror;
  private readonly optionListDetector: OptionListDetector | undefined;

  constructor(readonly element: TextField) {
    this.mirror = new CaretMirror(element);
    if (element.localName === "input") this.optionListDetector = new OptionListDetector(element);
  }

  readSnapshot(): EditorSnapshot | null {
    const { value, selectionStart, selectionEnd, readOnly, disabled, isConnected, type } = this.element;
    if (readOnly || disabled || !isConnected || type === "password" || this.optionListDetector?.hasOptionList())
      return null;
    return { text: value, start: selectionStart ?? 0, end: selectionEnd ?? 0 };
  }

  selectSpan({ start, end }: Span): void {
    this.element.setSelectionRange(start, end);
    this.element.focus();
    this.mirror.scrollCaretIntoView();
  }

  replaceSpan({ start, end }: Span, text: string): void {
    this.element.focus({ preventScroll: true });
    this.element.setSelectionRange(start, end);
    // Deprecated, but the only API that updates the field's undo history. It also fires `input` for frameworks.
    this.element.ownerDocument.execCommand("insertText", false, text);
  }

  getCaretRect(): Rect {
    return this.mirror.getCaretRect();
  }

  constrainText({ start, end }: Span, text: string): string | null {
    const { maxLength, value, localName } = this.element;
    const constrainedText = localName === "input" ? text.replace(/\n+/g, " ") : text;
    return maxLength >= 0 && value.length - (end - start) + constrainedText.length > maxLength ? null : constrainedText;
  }
}
