/** The side panel. It is mounted after a note field first receives the focus. */

import { createButton, createElement, setChildren } from "../dom/element";
import { getZoom } from "../dom/geometry";
import { createShadowHost } from "../dom/shadow";
import { getVisibleDocuments } from "../dom/traversal";
import { getLanguageTag } from "../i18n";
import { messages } from "../i18n/panel";
import { proposeLocators } from "../patient/profile-proposal";
import type { TabSession } from "../session/tab-session";
import { findCurrentProfile } from "../settings/site-profile";
import controlsCss from "../shared/controls.css";
import { formatShortcut, isImeEvent } from "../shared/keyboard";
import { countSavedCharacters } from "../shared/text";
import { createBanner } from "./banner";
import { computeHandleRect, computePanelRect, getRightDockRect, getViewportSize, setElementRect } from "./layout";
import { PageInset } from "./page-inset";
import css from "./panel.css";
import { PendingFindings } from "./pending-findings";
import { createProfileEditor } from "./profile-editor";
import { Tabs } from "./tabs";

// These events must not propagate from the panel to the EHR's shortcut and click-outside handlers.
const ISOLATED_EVENT_TYPES = [
  "keydown",
  "keyup",
  "keypress",
  "input",
  "paste",
  "click",
  "mousedown",
  "pointerdown",
  "focusin",
];

export function mountPanel(session: TabSession): void {
  const panel = new Panel(session);
  const { signal } = session;
  for (const observable of [
    session.chart,
    session.preferences,
    session.isPaused,
    session.draft,
    session.responseWarnings,
  ])
    observable.subscribe(() => panel.update(), signal);
  // Unlike the window's resize event, this one also fires when a scrollbar appears or disappears.
  visualViewport?.addEventListener("resize", () => panel.update(), { signal });
  signal.addEventListener("abort", () => panel.remove());
}

class Panel {
  private readonly shadow = createShadowHost("yibi-panel", controlsCss + css);
  private readonly container = createElement("aside");
  private readonly expandHandle = createButton("", () => this.expand(), "handle");
  // A page could probe a closed root with window.find(), but Chrome does not search an object's fallback content.
  private readonly wrapper = createElement("object", { role: "none" }, this.container, this.expandHandle);
  private readonly bannerElement = createElement("div", { role: "status" });
  private readonly savedCountLabel = createElement("small");
  private readonly savePhraseButton = createButton(
    "",
    () => this.tabs?.openPhraseForm(this.getSelectedText()),
    "action",
  );
  private readonly profileButton = createButton("", () => this.toggleProfileEditor(true));
  private readonly pageInset = new PageInset();
  private readonly pendingFindings: PendingFindings;
  private patientAbortController = new AbortController();
  private tabs?: Tabs;
  private profileEditor?: HTMLElement;
  private contentKey?: string;
  private renderedBannerText?: string;
  private listenerDraftId?: string;
  private proposalCheck?: { draftId?: string; hasProposal: boolean };
  private hasSeenDraft = false;
  /**
   * The result of `getDraftKey` when the user expanded the panel. Until it changes, the panel may overlap the field.
   */
  private forcedOpenDraftKey?: string;

  constructor(private readonly session: TabSession) {
    this.pendingFindings = new PendingFindings(session);
    const { root } = this.shadow;
    root.append(this.wrapper);
    for (const type of ISOLATED_EVENT_TYPES) root.addEventListener(type, (event) => event.stopPropagation());
    root.addEventListener("mousedown", (event) => {
      // Keep the focus in the note when a panel button is clicked.
      if ((event.target as Element).closest("button")) event.preventDefault();
    });
    this.container.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && !isImeEvent(event)) this.focusNote();
    });
  }

  update(): void {
    const { chart, draft, preferences, responseWarnings } = this.session;
    this.hasSeenDraft ||= draft.value !== null;
    if (!this.hasSeenDraft || preferences.value.pausedSites.includes(location.origin)) return this.remove();
    const contentKey = JSON.stringify([chart.value?.id, getLanguageTag()]);
    if (contentKey !== this.contentKey) this.rebuildContent(contentKey);
    const bannerElements = createBanner(
      chart.value,
      Object.values(responseWarnings.value).flat(),
      this.createProposalButton(),
    );
    const bannerText = bannerElements.map((element) => element.textContent).join();
    if (bannerText !== this.renderedBannerText) setChildren(this.bannerElement, ...bannerElements);
    this.renderedBannerText = bannerText;
    this.savedCountLabel.textContent = messages.formatSavedCount(preferences.value.charactersSaved);
    this.savePhraseButton.hidden = !this.getSelectedText();
    // A page that calls `setPatient` needs no site profile.
    this.profileButton.hidden = chart.value !== null && !findCurrentProfile(preferences.value.profiles);
    this.attachShortcutListener();
    this.updateLayout();
  }

  remove(): void {
    this.patientAbortController.abort();
    this.contentKey = this.renderedBannerText = this.tabs = undefined;
    setChildren(this.container);
    this.shadow.host.remove();
    this.pageInset.setEnabled(false);
  }

  /** Recreates the tabs for `contentKey`, discarding the previous patient's content and pending responses. */
  private rebuildContent(contentKey: string): void {
    this.contentKey = contentKey;
    this.patientAbortController.abort();
    this.patientAbortController = new AbortController();
    this.tabs = new Tabs(
      this.session,
      this.patientAbortController.signal,
      this.tabs?.activeTab ?? "paragraphs",
      this.pendingFindings,
    );
    this.container.lang = this.expandHandle.lang = getLanguageTag();
    this.container.ariaLabel = messages.productName;
    this.expandHandle.ariaLabel = this.expandHandle.title = messages.expand;
    this.profileButton.textContent = messages.profileEditor;
    this.savePhraseButton.textContent = messages.saveSelection;
    this.renderContainer();
  }

  private renderContainer(): void {
    const collapseButton = createButton("»", () => this.collapse(), "collapse");
    collapseButton.ariaLabel = collapseButton.title = messages.collapse;
    const footer = createElement("footer", {}, this.savedCountLabel, this.savePhraseButton, this.profileButton);
    setChildren(
      this.container,
      createElement("header", {}, this.bannerElement, collapseButton),
      ...(this.profileEditor ? [this.profileEditor] : [...this.tabs!.elements, footer]),
    );
  }

  /** Returns a button that opens the proposed profile, if the site has none. The page is analyzed once per field. */
  private createProposalButton(): HTMLElement | undefined {
    const { chart, draft, preferences } = this.session;
    if (chart.value) this.proposalCheck = { hasProposal: false };
    if (chart.value || this.profileEditor || findCurrentProfile(preferences.value.profiles)) return undefined;
    const draftId = draft.value?.id;
    if (draftId && draftId !== this.proposalCheck?.draftId && !this.proposalCheck?.hasProposal)
      this.proposalCheck = { draftId, hasProposal: proposeLocators().length > 0 };
    if (!this.proposalCheck?.hasProposal) return undefined;
    return createButton(messages.reviewProposal, () => this.toggleProfileEditor(true), "action");
  }

  private toggleProfileEditor(isEditing: boolean): void {
    this.profileEditor = isEditing
      ? createProfileEditor(this.session, () => this.toggleProfileEditor(false))
      : undefined;
    this.renderContainer();
    this.update();
    this.container.querySelector<HTMLElement>(".body button")?.focus();
  }

  private updateLayout(): void {
    const { draft, preferences } = this.session;
    const { panelOpen } = preferences.value;
    // Content outside a modal dialog is inert.
    const parent = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.documentElement;
    if (this.shadow.host.parentNode !== parent) parent.append(this.shadow.host);
    this.wrapper.style.zoom = String(1 / getZoom(parent));
    this.pageInset.setEnabled(panelOpen);
    const [viewport, fieldRect] = [getViewportSize(), draft.value?.rect];
    if (this.forcedOpenDraftKey !== this.getDraftKey()) this.forcedOpenDraftKey = undefined;
    const rect =
      panelOpen &&
      (computePanelRect(viewport, fieldRect) ?? (this.forcedOpenDraftKey !== undefined && getRightDockRect(viewport)));
    this.container.hidden = !rect;
    this.expandHandle.hidden = Boolean(rect);
    setElementRect(rect ? this.container : this.expandHandle, rect || computeHandleRect(viewport, fieldRect));
    const pendingCount = this.pendingFindings.count;
    setChildren(
      this.expandHandle,
      messages.productName,
      pendingCount > 0 && createElement("span", { className: "badge serious" }, String(pendingCount)),
    );
    this.tabs?.update(Boolean(rect) && !this.profileEditor);
  }

  private async expand(): Promise<void> {
    this.forcedOpenDraftKey = this.getDraftKey();
    await this.session.preferences.update({ panelOpen: true });
    this.update();
  }

  private collapse(): void {
    this.focusNote();
    void this.session.preferences.update({ panelOpen: false });
  }

  private focusNote(): void {
    const draft = this.session.draft.value;
    if (draft) this.session.selectSpan(draft.selection);
  }

  private attachShortcutListener(): void {
    const draftId = this.session.draft.value?.id;
    if (draftId === this.listenerDraftId) return;
    this.listenerDraftId = draftId;
    for (const ownerDocument of getVisibleDocuments())
      ownerDocument.addEventListener("keydown", this.handleShortcut, { capture: true, signal: this.session.signal });
  }

  /** Handles the panel shortcut: focuses the panel from the note, or collapses the panel if it has the focus. */
  private readonly handleShortcut = (event: KeyboardEvent): void => {
    if (!event.isTrusted || isImeEvent(event) || !this.tabs) return;
    if (formatShortcut(event) !== this.session.preferences.value.keys.panel) return;
    event.preventDefault();
    if (this.shadow.root.activeElement && !this.container.hidden) this.collapse();
    else void this.expand().then(() => this.tabs?.focus());
  };

  private getDraftKey(): string {
    return `${this.session.draft.value?.id} ${this.session.draft.value?.text.length}`;
  }

  private getSelectedText(): string {
    const draft = this.session.draft.value;
    const selectedText = draft?.text.slice(draft.selection.start, draft.selection.end).trim() ?? "";
    return countSavedCharacters(selectedText) ? selectedText : "";
  }
}
