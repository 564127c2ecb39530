/** Detects fields with their own option list. The list and its keys belong to the page, which may store a code too. */

import { isYibiHost, iterateAncestors } from "../dom/traversal";

const POPUP_ATTRIBUTE_SELECTOR =
  "[role=combobox], [aria-autocomplete=list], [aria-autocomplete=both], [aria-haspopup]:not([aria-haspopup=false])";
/** Matches the words of a class name, such as "el select", "textbox combo" or "ui autocomplete input". */
const WIDGET_CLASS_PATTERN =
  /\b(combo(box|grid|tree)?|(multi|tree)?select(ize)?|chosen|auto ?complete|typeahead|suggest|lookup|cascader|\w*picker)\b/;
/** Matches utility classes for the `user-select` property. */
const UTILITY_CLASS_PATTERN = /\b((user|no) select|select (none|text|all|auto))\b/;
const MAX_WRAPPER_DEPTH = 4;
const OPTION_SELECTOR = "li, td, dd, a, select, [role=option]";
/** The distances from the field's edge at which a list is looked for. Some leave a gap for an arrow. */
const PROBE_DISTANCES_PX = [6, 20];
const MAX_MISALIGNMENT_PX = 120;

/** Splits an identifier into lowercase words, separated by spaces. */
export function splitIdentifier(identifier: string): string {
  return identifier
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ")
    .toLowerCase();
}

/** Returns whether the markup of `field`, or of a wrapper around it alone, is that of a combobox. */
export function hasComboboxMarkup(field: HTMLElement): boolean {
  for (const wrapper of [...iterateAncestors(field)].slice(0, MAX_WRAPPER_DEPTH)) {
    const controls = [...wrapper.querySelectorAll("textarea, input:not([readonly])")];
    if (wrapper.matches("form, body") || controls.some((control) => control !== field && control.checkVisibility()))
      return false;
    if (wrapper.matches(POPUP_ATTRIBUTE_SELECTOR)) return true;
    // A textarea's wrappers are panels and tabs, whose class names say nothing about it.
    const classNames = wrapper === field || field.localName === "input" ? [...wrapper.classList] : [];
    const isWidgetClass = (words: string) => WIDGET_CLASS_PATTERN.test(words) && !UTILITY_CLASS_PATTERN.test(words);
    if (classNames.map(splitIdentifier).some(isWidgetClass)) return true;
  }
  return false;
}

const fieldsWithOptionList = new WeakSet<Element>();

/** Recognizes a combobox that has no such markup, by the floating list that the page opens beside the focused field. */
export class OptionListDetector {
  /** The positioned elements that were beside the field from the start, as in an absolutely positioned form. */
  private readonly initialOverlays: Element[];

  constructor(private readonly field: HTMLElement) {
    this.initialOverlays = findAdjacentOverlays(field);
  }

  /** Returns whether the page has ever opened an option list for the field. */
  hasOptionList(): boolean {
    const { field } = this;
    const isNewList = (overlay: Element) =>
      !this.initialOverlays.includes(overlay) && isAlignedWithField(overlay, field) && isOptionList(overlay);
    if (!field.matches("[data-yibi=on]") && findAdjacentOverlays(field).some(isNewList))
      fieldsWithOptionList.add(field);
    return fieldsWithOptionList.has(field);
  }
}

/** Returns the positioned elements directly below or above the focused `field` that do not contain it. */
function findAdjacentOverlays(field: HTMLElement): Element[] {
  const { left, top, bottom, width } = field.getBoundingClientRect();
  const root = field.getRootNode() as Document | ShadowRoot;
  if (root.activeElement !== field) return [];
  const fieldAncestors = new Set(iterateAncestors(field));
  return PROBE_DISTANCES_PX.flatMap((distance) => [bottom + distance, top - distance]).flatMap((y) => {
    const element = root.elementsFromPoint(left + Math.min(width / 2, 30), y).find((hit) => !isYibiHost(hit));
    const ancestors = element ? [...iterateAncestors(element)].filter((ancestor) => !fieldAncestors.has(ancestor)) : [];
    return ancestors.reverse().find((ancestor) => /absolute|fixed/.test(getComputedStyle(ancestor).position)) ?? [];
  });
}

/** Distinguishes a list of options from a fixed header or footer that the field has scrolled to. */
function isAlignedWithField(overlay: Element, field: Element): boolean {
  const { left, width } = overlay.getBoundingClientRect();
  const fieldRect = field.getBoundingClientRect();
  const isPageWide =
    width > Math.max(fieldRect.width + MAX_MISALIGNMENT_PX, 0.9 * field.ownerDocument.body.clientWidth);
  return !isPageWide && Math.abs(left - fieldRect.left) <= MAX_MISALIGNMENT_PX;
}

/** Distinguishes a list of options from a validation message or a tooltip, and from a part of the form. */
function isOptionList(overlay: Element): boolean {
  if (!overlay.textContent.trim() || overlay.matches("[role=tooltip], [role=alert]")) return false;
  if (overlay.querySelector("textarea, input[type=text], input:not([type])")) return false;
  const rows = [...overlay.children].filter((child) => child.textContent.trim());
  return (
    overlay.matches("select") ||
    overlay.querySelector(OPTION_SELECTOR) !== null ||
    rows.length > 1 ||
    rows.some((row) => row.hasAttribute("onclick") || getComputedStyle(row).cursor === "pointer")
  );
}
