/** Lets the user click an element of the page. */

import { toViewportRect, type Rect } from "../dom/geometry";
import { getVisibleDocuments } from "../dom/traversal";

/** Resolves to the clicked element, or to null on Escape or abort. The page does not receive the click. */
export function pickElement(onHover: (rect: Rect) => void, signal: AbortSignal): Promise<Element | null> {
  const listenerController = new AbortController();
  const listenerOptions = { capture: true, signal: listenerController.signal };
  return new Promise((resolve) => {
    const finishPicking = (element: Element | null) => {
      listenerController.abort();
      resolve(element);
    };
    const handlePointerEvent = (event: Event) => {
      const target = event.target as Element;
      if (!event.isTrusted || !target.closest || target.closest("[yibi-panel]")) return;
      event.preventDefault();
      event.stopImmediatePropagation();
      if (event.type === "click") finishPicking(target);
      else onHover(toViewportRect(target.getBoundingClientRect(), target));
    };
    const handleKeyDown = (event: KeyboardEvent) => {
      if (event.key !== "Escape") return;
      event.stopImmediatePropagation();
      finishPicking(null);
    };
    signal.addEventListener("abort", () => finishPicking(null));
    for (const targetWindow of getVisibleDocuments().flatMap((ownerDocument) => ownerDocument.defaultView ?? [])) {
      for (const type of ["mouseover", "pointerdown", "pointerup", "mousedown", "mouseup", "click"]) {
        targetWindow.addEventListener(type, handlePointerEvent, listenerOptions);
      }
      targetWindow.addEventListener("keydown", handleKeyDown, listenerOptions);
    }
  });
}
