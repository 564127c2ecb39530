/**
 * The suggestion popup at the caret. It only renders and reports clicks; it never takes the focus or modifies the
 * field.
 */

import { createElement } from "../dom/element";
import { toViewportRect, type Rect } from "../dom/geometry";
import { createShadowHost } from "../dom/shadow";
import { highlightSlots } from "../dom/slot-highlight";
import { iterateAncestors } from "../dom/traversal";
import { defineMessages, getLanguageTag } from "../i18n";
import css from "./popup.css";

const messages = defineMessages({
  title: ["医笔建议", "Yibi suggestions"],
  formatPosition: [
    (rowNumber: number, rowCount: number) => `第 ${rowNumber} 项，共 ${rowCount} 项`,
    (rowNumber: number, rowCount: number) => `${rowNumber} of ${rowCount}`,
  ],
});

export interface MenuRow {
  /** Text that is already in the field, displayed dimmed before `text`. */
  typedPrefix?: string;
  text: string;
  annotation?: string;
  isStale?: boolean;
}

export interface Menu {
  rows: MenuRow[];
  /** The index of the highlighted row, or -1 if there is none. */
  highlightedIndex: number;
  getHint(hasHighlight: boolean): string;
  onAccept(index: number): void;
}

/** The default on Windows. */
const DOUBLE_CLICK_INTERVAL_MS = 500;
const MARGIN_PX = 4;
/** The distance from the popup's left edge to its text. */
const TEXT_INSET_PX = 13;
/** The host's width in popup.css. The ratio of the rendered width to it is the page's scale factor. */
const HOST_WIDTH_PX = 100;

function renderRow({ typedPrefix, text, annotation, isStale }: MenuRow): HTMLElement {
  const textElement = createElement(
    "span",
    { className: "wording" },
    typedPrefix && createElement("span", { className: "typed" }, typedPrefix),
    ...highlightSlots(text, (label) => `〔${label}〕`),
  );
  const annotationElement = annotation && createElement("span", { className: "note" }, annotation);
  return createElement("div", { role: "option", className: isStale ? "old" : "" }, textElement, annotationElement);
}

export class SuggestionPopup {
  private menu: Menu | null = null;
  private readonly host: HTMLElement;
  private readonly listbox = createElement("div", { role: "listbox" });
  private readonly hintElement = createElement("div", { className: "hint" });
  private readonly container = createElement(
    "div",
    { className: "list", hidden: true },
    this.listbox,
    this.hintElement,
  );
  /** Receives the second click of a double click, which would otherwise reach the next menu or the page. */
  private readonly clickGuard = createElement("div", { className: "guard", hidden: true });
  private clickGuardTimer: ReturnType<typeof setTimeout> | undefined;
  /** Used instead of `aria-activedescendant`, which cannot reference a closed root and would modify the EHR's field. */
  private readonly liveRegion = createElement("div", { role: "status" });

  constructor(signal: AbortSignal) {
    const { host, root } = createShadowHost("yibi-list", css);
    this.host = host;
    root.append(this.container, this.clickGuard, this.liveRegion);
    signal.addEventListener("abort", () => host.remove());

    // Keep the focus in the field, and do not trigger the click-outside handlers of the page's dialogs.
    for (const type of ["pointerdown", "mousedown", "mouseup", "click", "dblclick"]) {
      root.addEventListener(type, (event) => {
        event.stopPropagation();
        if (type === "mousedown") event.preventDefault();
        if (type !== "click" || !event.isTrusted) return;
        const index = [...this.listbox.children].findIndex((row) => row.contains(event.target as Node));
        if (index < 0) return;
        this.showClickGuard(event as MouseEvent);
        this.menu?.onAccept(index);
      });
    }
  }

  /**
   * Attaches the popup inside the modal dialog containing `field`, if any, because content outside a modal is inert.
   */
  attachToField(field: Element): void {
    const modalAncestor = [...iterateAncestors(field)].find(
      (ancestor) => ancestor.ownerDocument === document && ancestor !== field && ancestor.matches(":modal"),
    );
    const parent = modalAncestor?.matches("iframe") === false ? modalAncestor : document.documentElement;
    if (this.host.parentNode !== parent) parent.append(this.host);
    if (modalAncestor && "showPopover" in this.host) {
      // The top layer is not clipped by a dialog's overflow.
      this.host.popover = "manual";
      this.host.togglePopover(true);
    }
  }

  showMenu(menu: Menu): void {
    this.menu = menu;
    this.container.lang = this.liveRegion.lang = getLanguageTag();
    this.listbox.setAttribute("aria-label", messages.title);
    this.listbox.replaceChildren(...menu.rows.map(renderRow));
    this.container.hidden = false;
    this.highlightRow(menu.highlightedIndex);
  }

  highlightRow(index: number): void {
    if (!this.menu) return;
    const { rows } = this.menu;
    const hint = (this.hintElement.textContent = this.menu.getHint(index >= 0));
    this.menu.highlightedIndex = index;
    [...this.listbox.children].forEach((row, rowIndex) =>
      row.setAttribute("aria-selected", String(rowIndex === index)),
    );
    const row = rows[index];
    const announcementParts = row && [
      (row.typedPrefix ?? "") + row.text,
      row.annotation,
      messages.formatPosition(index + 1, rows.length),
    ];
    this.liveRegion.textContent = announcementParts ? announcementParts.filter(Boolean).join(", ") : hint;
    if (index > 0) this.listbox.children[index]?.scrollIntoView({ block: "nearest" });
  }

  /** Positions the popup above or below `caretRect` without covering it, on `side` if there is enough space. */
  positionAtCaret(caretRect: Rect, side: "below" | "above"): void {
    const hostRect = toViewportRect(this.host.getBoundingClientRect(), this.host);
    const scale = hostRect.width / HOST_WIDTH_PX || 1;
    const { width: viewportWidth = innerWidth, height: viewportHeight = innerHeight } = visualViewport ?? {};
    const availableHeight = {
      above: caretRect.y - 2 * MARGIN_PX,
      below: viewportHeight - caretRect.y - caretRect.height - 2 * MARGIN_PX,
    };
    const preferredHeight = (this.container.scrollHeight + 2) * scale;
    if (availableHeight[side] < preferredHeight)
      side = availableHeight.above > availableHeight.below ? "above" : "below";
    const height = Math.min(preferredHeight, availableHeight[side]);
    // Align the suggested text with the caret. Avoid the panel, which narrows the page, unless the caret is beyond it.
    const prefixWidth = this.listbox.firstElementChild?.querySelector<HTMLElement>(".typed")?.offsetWidth ?? 0;
    const rightBound = Math.min(
      viewportWidth,
      Math.max(document.documentElement.getBoundingClientRect().right, caretRect.x),
    );
    const x = Math.max(
      MARGIN_PX,
      Math.min(
        caretRect.x - (TEXT_INSET_PX + prefixWidth) * scale,
        rightBound - this.container.offsetWidth * scale - MARGIN_PX,
      ),
    );
    const y = side === "below" ? caretRect.y + caretRect.height + MARGIN_PX : caretRect.y - MARGIN_PX - height;
    // A transform does not trigger another layout.
    this.container.style.transform = `translate(${Math.round((x - hostRect.x) / scale)}px, ${Math.round((y - hostRect.y) / scale)}px)`;
    this.container.style.maxHeight = height < preferredHeight ? `${height / scale}px` : "";
  }

  isEventTarget(event: Event): boolean {
    return event.composedPath().includes(this.host);
  }

  hide(): void {
    if (!this.menu) return;
    this.menu = null;
    this.container.hidden = true;
    this.listbox.replaceChildren();
    this.liveRegion.textContent = "";
  }

  private showClickGuard({ clientX, clientY }: MouseEvent): void {
    const hostRect = this.host.getBoundingClientRect();
    const scale = hostRect.width / HOST_WIDTH_PX || 1;
    this.clickGuard.style.translate = `${(clientX - hostRect.x) / scale}px ${(clientY - hostRect.y) / scale}px`;
    this.clickGuard.hidden = false;
    clearTimeout(this.clickGuardTimer);
    this.clickGuardTimer = setTimeout(() => (this.clickGuard.hidden = true), DOUBLE_CLICK_INTERVAL_MS);
  }
}
