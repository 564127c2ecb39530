/** Element geometry across transforms, CSS zoom and same-origin frames. */

import { iterateAncestors } from "./traversal";

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** Returns the scale factor that transforms and CSS zoom apply to `element`, given its `renderedRect`. */
export function getScale(element: HTMLElement, renderedRect: Rect): number {
  return element.offsetWidth ? renderedRect.width / element.offsetWidth : 1;
}

/** Returns the cumulative CSS zoom of `element` within its own document. */
export function getZoom(element: Element): number {
  const ancestors = [...iterateAncestors(element)].filter(
    (ancestor) => ancestor.ownerDocument === element.ownerDocument,
  );
  return ancestors.reduce((zoom, ancestor) => zoom * (Number(getComputedStyle(ancestor).zoom) || 1), 1);
}

/** Converts `rect`, measured on `element` (possibly in a same-origin frame), to this window's viewport coordinates. */
export function toViewportRect(rect: Rect, element: Element): Rect {
  // Before version 128, Chrome reports rects in the element's zoomed pixels instead of viewport pixels.
  const zoom = "currentCSSZoom" in Element.prototype ? 1 : getZoom(element);
  const [x, y, width, height] = [rect.x * zoom, rect.y * zoom, rect.width * zoom, rect.height * zoom];
  const frameElement =
    element.ownerDocument !== document && (element.ownerDocument.defaultView?.frameElement as HTMLElement | null);
  if (!frameElement) return { x, y, width, height };
  const renderedRect = frameElement.getBoundingClientRect();
  const scale = getScale(frameElement, renderedRect);
  const { paddingLeft, paddingTop } = getComputedStyle(frameElement);
  const rectInParent = {
    x: renderedRect.x + (frameElement.clientLeft + parseFloat(paddingLeft) + x) * scale,
    y: renderedRect.y + (frameElement.clientTop + parseFloat(paddingTop) + y) * scale,
    width: width * scale,
    height: height * scale,
  };
  return toViewportRect(rectInParent, frameElement);
}

/** Returns the viewport rect of `element`, or of its frame if `element` is the frame's body. */
export function getFieldRect(element: HTMLElement): Rect {
  const { body, defaultView } = element.ownerDocument;
  const visibleElement = (element === body && defaultView?.frameElement) || element;
  return toViewportRect(visibleElement.getBoundingClientRect(), visibleElement);
}
