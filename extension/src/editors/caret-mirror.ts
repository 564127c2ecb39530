/** Text fields do not expose their caret's coordinates, so the text is laid out again in a hidden mirror element. */

import { getScale, type Rect } from "../dom/geometry";
import { createShadowHost } from "../dom/shadow";

export type TextField = HTMLTextAreaElement | HTMLInputElement;

const COPIED_CSS_PROPERTIES =
  `font-family font-size font-style font-weight font-stretch font-feature-settings font-kerning line-height
  letter-spacing word-spacing text-align text-indent text-transform tab-size white-space word-break line-break
  overflow-wrap direction`.split(/\s+/);

/** The layout of lines at least this many characters before the caret is cached, to bound the cost for long notes. */
const LAYOUT_CACHE_DISTANCE = 300;
/** The number of characters laid out after the caret, so that the word at the caret wraps correctly. */
const LOOKAHEAD_LENGTH = 40;

let sharedMirror: { host: HTMLElement; block: HTMLElement; text: Text; css: string } | undefined;

function prepareMirror(css: string): { block: HTMLElement; text: Text } {
  if (!sharedMirror) {
    const { host, root } = createShadowHost(
      "yibi-mirror",
      ":host { all: initial !important; position: fixed !important; top: 0 !important; left: 0 !important;" +
        "width: 0 !important; height: 0 !important; contain: strict !important; visibility: hidden !important }",
    );
    const block = root.appendChild(document.createElement("div"));
    sharedMirror = { host, block, text: block.appendChild(new Text()), css: "" };
  }
  if (!sharedMirror.host.isConnected) document.documentElement.append(sharedMirror.host);
  if (sharedMirror.css !== css) sharedMirror.block.style.cssText = sharedMirror.css = css;
  return sharedMirror;
}

export class CaretMirror {
  /** The complete lines at the start of the text, and their height with the style `css`. */
  private layoutCache = { css: "", text: "", height: 0 };

  constructor(private readonly field: TextField) {}

  getCaretRect(): Rect {
    const { field } = this;
    const fieldRect = field.getBoundingClientRect();
    const scale = getScale(field, fieldRect);
    const { x, y, height } = this.measureCaret();
    return {
      x: fieldRect.x + (field.clientLeft + x - field.scrollLeft) * scale,
      y: fieldRect.y + (field.clientTop + y - field.scrollTop) * scale,
      width: 0,
      height: height * scale,
    };
  }

  /** Scrolls the field to its caret, which `setSelectionRange` does not do. */
  scrollCaretIntoView(): void {
    const { field } = this;
    const { y, height } = this.measureCaret();
    if (y < field.scrollTop || y + height > field.scrollTop + field.clientHeight) {
      field.scrollTop = y - field.clientHeight / 2;
    }
  }

  /** Returns the caret's position relative to the field's padding box, ignoring scroll offsets. */
  private measureCaret(): { x: number; y: number; height: number } {
    const { field } = this;
    const { value } = field;
    const caretOffset = field.selectionStart ?? 0;
    const style = getComputedStyle(field);
    const [paddingLeft, paddingTop] = [parseFloat(style.paddingLeft), parseFloat(style.paddingTop)];
    const isSingleLine = field.localName === "input";
    const css =
      COPIED_CSS_PROPERTIES.map((name) => `${name}:${style.getPropertyValue(name)};`).join("") +
      `width:${field.clientWidth - paddingLeft - parseFloat(style.paddingRight)}px;${isSingleLine ? "white-space:pre" : ""}`;

    const { layoutCache } = this;
    if (
      css !== layoutCache.css ||
      caretOffset < layoutCache.text.length + 2 ||
      value.slice(0, layoutCache.text.length) !== layoutCache.text
    ) {
      this.layoutCache = { css, text: "", height: 0 };
    }
    const cachedLength = this.layoutCache.text.length;
    const { block, text } = prepareMirror(cachedLength ? `${css}text-indent:0` : css);
    // The zero-width space gives an empty last line a measurable rect.
    text.data = value.slice(cachedLength, caretOffset + LOOKAHEAD_LENGTH) + "\u200b";

    const blockRect = block.getBoundingClientRect();
    const zoom = blockRect.width / block.offsetWidth || 1;
    const range = new Range();
    const measureCharacter = (offset: number) => {
      range.setStart(text, offset - cachedLength);
      range.setEnd(text, offset - cachedLength + 1);
      const { x, y, height } = range.getClientRects()[0] ?? blockRect;
      return { x: (x - blockRect.x) / zoom, y: (y - blockRect.y) / zoom, height: height / zoom };
    };
    const caretRect = measureCharacter(caretOffset);
    const y = isSingleLine
      ? (field.clientHeight - caretRect.height) / 2
      : paddingTop + this.layoutCache.height + caretRect.y;

    if (!isSingleLine && caretOffset - cachedLength > 2 * LAYOUT_CACHE_DISTANCE) {
      let lineStart = caretOffset - LAYOUT_CACHE_DISTANCE;
      const lineRect = measureCharacter(lineStart);
      while (lineStart > cachedLength && measureCharacter(lineStart - 1).y > lineRect.y - lineRect.height / 2)
        lineStart--;
      text.data = value.slice(cachedLength, lineStart);
      const height = this.layoutCache.height + block.getBoundingClientRect().height / zoom;
      this.layoutCache = { css, text: value.slice(0, lineStart), height };
    }
    return { x: paddingLeft + caretRect.x, y, height: caretRect.height };
  }
}
