import { getZoom } from "../dom/geometry";
import { PANEL_WIDTH_PX } from "./layout";

const MIN_PAGE_WIDTH_PX = 560;

type StyleOverride = [element: HTMLElement, name: string, value: string];

/** Narrows the page by the panel's width, so that the panel covers no content. */
export class PageInset {
  private savedStyles: StyleOverride[] | null = null;

  setEnabled(isEnabled: boolean): void {
    const shouldInset = isEnabled && innerWidth - PANEL_WIDTH_PX >= MIN_PAGE_WIDTH_PX;
    if (shouldInset === (this.savedStyles !== null)) return;
    if (this.savedStyles) {
      for (const [{ style }, name, value] of this.savedStyles) style.setProperty(name, value);
      this.savedStyles = null;
    } else {
      const insetStyles = getInsetStyles();
      this.savedStyles = insetStyles.map(([element, name]) => [element, name, element.style.getPropertyValue(name)]);
      for (const [{ style }, name, value] of insetStyles) style.setProperty(name, value, "important");
    }
    // Triggers script-based page layouts, and the measurement of `Draft.rect`.
    dispatchEvent(new Event("resize"));
  }
}

function getInsetStyles(): StyleOverride[] {
  const root = document.documentElement;
  const zoom = getZoom(root);
  // A frameset always fills the viewport. Its `cols` is left unchanged, because page scripts compare it to toggle menus.
  const frameStyles = [...document.querySelectorAll<HTMLElement>("frameset > frame")].flatMap(
    (frame): StyleOverride[] => {
      const { right, width } = frame.getBoundingClientRect();
      const coveredWidth = Math.min(right - (innerWidth - PANEL_WIDTH_PX), width);
      return coveredWidth > 0 ? [[frame, "padding-right", `${coveredWidth / zoom}px`]] : [];
    },
  );
  return [[root, "margin-right", `${PANEL_WIDTH_PX / zoom}px`], [root, "width", "auto"], ...frameStyles];
}
