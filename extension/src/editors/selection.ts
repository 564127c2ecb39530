export function getSelection(element: HTMLElement): Selection | null {
  // In Chrome, a shadow root has its own selection.
  const root = element.getRootNode() as { getSelection?: () => Selection | null };
  return root.getSelection?.() ?? element.ownerDocument.getSelection();
}

/** Returns the selected range, or null if it is outside `element`. */
export function getSelectedRange(element: HTMLElement): Range | null {
  const selection = getSelection(element);
  const range = selection?.rangeCount ? selection.getRangeAt(0) : null;
  return range && element.contains(range.commonAncestorContainer) ? range : null;
}
