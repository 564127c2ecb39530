/** Queries for visible elements. */

import { isVisible } from "./traversal";

export function isValidSelector(selector: string): boolean {
  try {
    document.createDocumentFragment().querySelector(selector);
    return true;
  } catch {
    return false;
  }
}

export function queryVisibleElements(selector: string | undefined, documents: Document[]): Element[] {
  if (!selector || !isValidSelector(selector)) return [];
  return documents.flatMap((ownerDocument) => [...ownerDocument.querySelectorAll(selector)].filter(isVisible));
}
