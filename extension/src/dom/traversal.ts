/** DOM traversal across shadow roots and same-origin frames. `instanceof` is avoided because it fails across frames. */

function getShadowRoot(element: Element): ShadowRoot | null {
  if (element.localName === "textarea" || element.localName === "input") return null;
  // An extension can access closed roots: through a property in Firefox, and a function in Chrome.
  const { openOrClosedShadowRoot } = element as { openOrClosedShadowRoot?: ShadowRoot | null };
  const chromeDom = (globalThis as { chrome?: Partial<typeof chrome> }).chrome?.dom;
  if (element.shadowRoot) return element.shadowRoot;
  if (openOrClosedShadowRoot !== undefined) return openOrClosedShadowRoot;
  return chromeDom && "offsetWidth" in element ? chromeDom.openOrClosedShadowRoot(element as HTMLElement) : null;
}

/** Returns the shadow hosts and frames that contain the focus, outermost first, followed by the focused element. */
export function getFocusPath(): Element[] {
  const path = [];
  for (let element = document.activeElement; element;) {
    path.push(element);
    element = ((element as HTMLIFrameElement).contentDocument ?? getShadowRoot(element))?.activeElement ?? null;
  }
  return path;
}

/** Yields `element` and then its ancestors, crossing shadow roots and same-origin frames. */
export function* iterateAncestors(element: Element): Generator<Element> {
  for (let ancestor: Element | null | undefined = element; ancestor;) {
    yield ancestor;
    ancestor =
      ancestor.parentElement ??
      (ancestor.parentNode as ShadowRoot | null)?.host ??
      ancestor.ownerDocument.defaultView?.frameElement;
  }
}

/** Returns whether `element` hosts Yibi's popup or panel, whose inputs are not note fields. */
export function isYibiHost(element: Element): boolean {
  return element.getAttributeNames().some((name) => name.startsWith("yibi-"));
}

/** Returns `rootDocument` and, recursively, the documents of its visible same-origin frames. */
export function getVisibleDocuments(rootDocument: Document = document): Document[] {
  const frames = [...rootDocument.querySelectorAll<HTMLIFrameElement>("iframe, frame")].filter(isVisible);
  return [
    rootDocument,
    ...frames.flatMap(({ contentDocument }) => (contentDocument ? getVisibleDocuments(contentDocument) : [])),
  ];
}

/**
 * Returns whether `element` is visible; a hidden input counts as visible if its parent is. EHRs keep other patients'
 * tabs in the DOM, hidden.
 */
export function isVisible(element: Element): boolean {
  const renderedElement = element.matches("input[type=hidden]") ? element.parentElement : element;
  return renderedElement?.checkVisibility({ checkVisibilityCSS: true }) ?? false;
}
