/**
 * Rich editors have their own undo histories, which merge an insertion with the preceding typing. An extension cannot
 * access their objects, so each undo step is delimited by an event that the editor already handles.
 */

/**
 * Dispatches a synthetic `beforeinput` event on `element`. Returns whether the editor cancelled it to apply the edit
 * itself.
 */
export function dispatchBeforeInput(
  element: HTMLElement,
  inputType: string,
  data?: string,
  range?: Range | null,
): boolean {
  const targetRanges = range ? [new StaticRange(range)] : [];
  const eventInit = { inputType, data, targetRanges, bubbles: true, cancelable: true, composed: true };
  return !element.dispatchEvent(new InputEvent("beforeinput", eventInit));
}

/**
 * Sends `range` to Slate in an empty edit. Slate applies an edit's range immediately, but DOM selection changes up to
 * 100 ms late.
 */
export function syncSlateSelection(element: HTMLElement, range: Range | null): void {
  if (element.matches("[data-slate-editor]")) dispatchBeforeInput(element, "", undefined, range);
}

export function beginUndoStep(element: HTMLElement, selectedRange: Range): void {
  endUndoStep(element);
  if (element.matches(".mce-content-body")) {
    // On keydown, TinyMCE records the caret position to restore on undo.
    element.dispatchEvent(new KeyboardEvent("keydown", { key: "Unidentified", bubbles: true }));
  } else if (element.matches(".ql-editor")) {
    // Quill merges edits made within one second, unless an undo or redo occurs between them.
    const previousHtml = element.innerHTML;
    dispatchBeforeInput(element, "historyUndo");
    if (element.innerHTML !== previousHtml) dispatchBeforeInput(element, "historyRedo");
  } else if (element.matches("[data-slate-editor]") && selectedRange.startOffset > 0) {
    // Slate, and therefore wangEditor, merges insertions unless the selection changes between them.
    const shiftedRange = selectedRange.cloneRange();
    shiftedRange.setStart(selectedRange.startContainer, selectedRange.startOffset - 1);
    for (const range of [shiftedRange, selectedRange]) syncSlateSelection(element, range);
  }
}

export function endUndoStep(element: HTMLElement): void {
  const { body, documentElement } = element.ownerDocument;
  if (element.matches(".mce-content-body")) {
    // TinyMCE ends an undo step after a spelling correction.
    element.dispatchEvent(new InputEvent("input", { inputType: "insertReplacementText", bubbles: true }));
  } else if (element.matches(".cke_editable")) {
    // CKEditor 4 ends an undo step on a click.
    (element === body ? documentElement : element).dispatchEvent(new MouseEvent("click"));
  }
}
