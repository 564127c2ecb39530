/** Panel layout: beside the page if the page can be narrowed, and never over the current field. */

import type { Rect } from "../dom/geometry";

export const PANEL_WIDTH_PX = 336;
const MIN_PANEL_HEIGHT_PX = 260;
const FIELD_MARGIN_PX = 8;
const HANDLE_SIZE = { width: 26, height: 68 };

type Size = Pick<Rect, "width" | "height">;

function rectsOverlap(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width - 1 && b.x < a.x + a.width - 1 && a.y < b.y + b.height - 1 && b.y < a.y + a.height - 1;
}

export function getRightDockRect({ width, height }: Size): Rect {
  return { x: width - PANEL_WIDTH_PX, y: 0, width: PANEL_WIDTH_PX, height };
}

/**
 * Returns the first position that does not overlap `fieldRect`: the right edge, the left edge, or the taller of the
 * areas below and above the field. Returns null if none fits.
 */
export function computePanelRect(viewport: Size, fieldRect: Rect | undefined): Rect | null {
  const rightDockRect = getRightDockRect(viewport);
  if (!fieldRect) return rightDockRect;
  const belowFieldY = fieldRect.y + fieldRect.height + FIELD_MARGIN_PX;
  const partialRects = [
    { ...rightDockRect, y: belowFieldY, height: viewport.height - belowFieldY },
    { ...rightDockRect, height: fieldRect.y - FIELD_MARGIN_PX },
  ].sort((a, b) => b.height - a.height);
  const usableRects = partialRects.filter(({ height }) => height >= MIN_PANEL_HEIGHT_PX);
  return (
    [rightDockRect, { ...rightDockRect, x: 0 }, ...usableRects].find((rect) => !rectsOverlap(rect, fieldRect)) ?? null
  );
}

/** Returns the rect of the collapsed panel's handle, avoiding `fieldRect`. Falls back to the bottom right corner. */
export function computeHandleRect(viewport: Size, fieldRect: Rect | undefined): Rect {
  const x = viewport.width - HANDLE_SIZE.width;
  const maxY = viewport.height - HANDLE_SIZE.height;
  const candidateRects = [maxY / 2, 0, maxY].map((y) => ({ x, y, ...HANDLE_SIZE }));
  return candidateRects.find((rect) => !fieldRect || !rectsOverlap(rect, fieldRect)) ?? candidateRects[2]!;
}

/**
 * Returns the viewport size without scrollbars. Unlike `clientWidth`, it is correct in quirks mode and under CSS zoom,
 * both of which legacy EHRs use.
 */
export function getViewportSize(): Size {
  const { width, height, scale } = visualViewport!;
  return { width: width * scale, height: height * scale };
}

export function setElementRect({ style }: HTMLElement, { x, y, width, height }: Rect): void {
  Object.assign(style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
}
