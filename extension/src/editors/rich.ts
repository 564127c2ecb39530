import type { Rect } from "../dom/geometry";
import type { Span } from "../shared/text";
import type { Editor, EditorSnapshot } from "./editor";
import { BRIDGED_EDITOR_SELECTOR, RICH_INSERT_EVENT } from "./rich-bridge";
import { getSelectedRange, getSelection } from "./selection";
import { DomTextMap } from "./text-map";
import { beginUndoStep, dispatchBeforeInput, endUndoStep, syncSlateSelection } from "./undo";

/** The adapter for a contenteditable element or design-mode document, and for editors built on one. */
export class RichTextEditor implements Editor {
  /** The last known selection. The document's selection moves when the user focuses the panel. */
  private lastSelection: Span | undefined;
  private lastTextMap: DomTextMap | undefined;
  readonly needsPageBridge: boolean;

  constructor(readonly element: HTMLElement) {
    this.needsPageBridge = element.matches(BRIDGED_EDITOR_SELECTOR);
  }

  readSnapshot(): EditorSnapshot | null {
    const { element } = this;
    if (!element.isConnected || !element.isContentEditable) return null;
    const textMap = (this.lastTextMap = new DomTextMap(element));
    const range = getSelectedRange(element);
    // Text that is inserted inside struck-out text would be struck out too.
    if (range?.collapsed && textMap.isOmitted(range.startContainer)) return null;
    if (range) {
      const start = textMap.toTextOffset([range.startContainer, range.startOffset]);
      this.lastSelection = {
        start,
        end: range.collapsed ? start : textMap.toTextOffset([range.endContainer, range.endOffset]),
      };
    }
    return this.lastSelection && this.lastSelection.end <= textMap.text.length
      ? { text: textMap.text, ...this.lastSelection }
      : null;
  }

  selectSpan(span: Span): void {
    this.setSelection(span);
    syncSlateSelection(this.element, getSelectedRange(this.element));
    // Scroll only if the caret is hidden: scrolling a long paragraph into view would move the page unnecessarily.
    const caretRect = this.getCaretRect();
    const root = this.element.getRootNode() as Document | ShadowRoot;
    if (!caretRect || this.element.contains(root.elementFromPoint(caretRect.x + 1, caretRect.y + caretRect.height / 2)))
      return;
    getSelectedRange(this.element)?.startContainer.parentElement?.scrollIntoView({
      block: "nearest",
      inline: "nearest",
    });
  }

  async replaceSpan(span: Span, text: string): Promise<void> {
    const { element } = this;
    this.setSelection(span);
    const selectedRange = getSelectedRange(this.element);
    if (!selectedRange) return;
    const insertEvent = new CustomEvent(RICH_INSERT_EVENT, { detail: text, cancelable: true, composed: true });
    if (this.needsPageBridge && !element.dispatchEvent(insertEvent)) return;
    beginUndoStep(element, selectedRange);
    // Let the editor's microtasks finish its previous undo step. No key event can occur in between.
    await Promise.resolve();
    this.setSelection(span);
    // An editor with its own document model, such as Slate, cancels the event. For others, the browser edits the DOM.
    if (!dispatchBeforeInput(element, "insertText", text, getSelectedRange(this.element))) {
      element.ownerDocument.execCommand("insertText", false, text);
    }
    endUndoStep(element);
  }

  constrainText(span: Span, text: string): string | null {
    return this.lastTextMap?.containsProtectedContent(span) ? null : text;
  }

  getCaretRect(): Rect | null {
    const range = getSelectedRange(this.element);
    if (!range) return null;
    // An empty line has no text rect to measure.
    const rect = range.getClientRects()[0] ?? getLineElement(range)?.getBoundingClientRect();
    return rect ? { x: rect.x, y: rect.y, width: 0, height: rect.height } : null;
  }

  private setSelection(span: Span): void {
    const { element } = this;
    element.ownerDocument.defaultView?.focus();
    element.focus({ preventScroll: true });
    // Leaving an unchanged selection untouched preserves formatting that the user has just enabled.
    const snapshot = getSelectedRange(this.element) && this.readSnapshot();
    if (snapshot?.start === span.start && snapshot.end === span.end) return;
    const textMap = new DomTextMap(element);
    const end = textMap.toDomPosition(span.end, "back");
    const start = span.start === span.end ? end : textMap.toDomPosition(span.start, "forward");
    getSelection(element)?.setBaseAndExtent(...start, ...end);
  }
}

function getLineElement({ startContainer: node, startOffset }: Range): Element | null {
  const child = node.childNodes[startOffset] ?? node;
  return child.nodeType === Node.ELEMENT_NODE ? (child as Element) : child.parentElement;
}
