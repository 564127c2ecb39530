/** The tab list and its views, for one patient. */

import { createElement, setChildren } from "../dom/element";
import { messages } from "../i18n/panel";
import type { TabSession } from "../session/tab-session";
import { findSlots } from "../shared/text";
import { createBlocksView } from "./blocks";
import { createChecksView } from "./checks";
import { createEntitiesView } from "./entities";
import { createParagraphsView } from "./paragraphs";
import type { PendingFindings } from "./pending-findings";
import { PhrasesView } from "./phrases";
import { createSentencesView } from "./sentences";
import { createPlaceholder, type View, type ViewContext } from "./view";

const TAB_NAMES = ["sentences", "paragraphs", "checks", "entities", "blocks", "phrases"] as const;
export type TabName = (typeof TAB_NAMES)[number];

export class Tabs {
  readonly elements: HTMLElement[];
  private readonly body = createElement("div", { className: "body", id: "tabpanel", role: "tabpanel" });
  private readonly notice = createElement("p", { className: "notice", role: "alert" });
  private readonly badge = createElement("span", { className: "badge", hidden: true });
  private readonly pausedPlaceholder = createPlaceholder(messages.paused);
  private readonly tabButtons = new Map(TAB_NAMES.map((name) => [name, this.createTabButton(name)]));
  private readonly views: Record<TabName, View> & { phrases: PhrasesView };
  private isVisible = false;

  constructor(
    private readonly session: TabSession,
    signal: AbortSignal,
    public activeTab: TabName,
    pendingFindings: PendingFindings,
  ) {
    const viewContext: ViewContext = {
      session,
      signal,
      setDraggedFindings: (findings) => pendingFindings.setDraggedClauses(findings),
      insertText: async ({ text, slots, findings = [], shouldJoin }) => {
        const draftId = session.draft.value?.id;
        if (slots.length < findSlots(text).length) {
          const result = await session.sendRequest("slots", { ...session.getContext(), text });
          if (result.ok) slots = result.body.slots;
        }
        if (signal.aborted || draftId !== session.draft.value?.id) return;
        // Added first, so that they are tracked even if the page changes the patient during the insertion.
        pendingFindings.addFindings(findings);
        if (!(await session.insertText({ text, slots, shouldJoin }))) setChildren(this.notice, messages.notInserted);
      },
    };
    this.views = {
      sentences: createSentencesView(viewContext),
      paragraphs: createParagraphsView(viewContext),
      checks: createChecksView(viewContext, (findingCount, hasSeriousFinding) => {
        Object.assign(this.badge, {
          hidden: !findingCount,
          textContent: findingCount,
          className: hasSeriousFinding ? "badge serious" : "badge",
        });
      }),
      entities: createEntitiesView(viewContext),
      blocks: createBlocksView(viewContext),
      phrases: new PhrasesView(viewContext),
    };
    this.tabButtons.get("checks")!.append(this.badge);
    const tabList = createElement(
      "div",
      { role: "tablist", ariaLabel: messages.productName },
      ...this.tabButtons.values(),
    );
    this.elements = [tabList, this.notice, this.body, pendingFindings.element];
    session.draft.subscribe(() => setChildren(this.notice), signal);
  }

  update(isVisible = this.isVisible): void {
    this.isVisible = isVisible;
    const isPaused = this.session.isPaused.value;
    for (const [name, tab] of this.tabButtons) {
      const isSelected = name === this.activeTab;
      Object.assign(tab, { ariaSelected: String(isSelected), tabIndex: isSelected ? 0 : -1 });
      // The checks view always updates, because its tab displays the finding count.
      this.views[name].update(isVisible && !isPaused && (isSelected || name === "checks"));
    }
    const contentElement = isPaused ? this.pausedPlaceholder : this.views[this.activeTab].element;
    if (this.body.firstChild === contentElement) return;
    setChildren(this.body, contentElement).setAttribute("aria-labelledby", this.activeTab);
    this.body.scrollTop = 0;
  }

  focus(): void {
    this.tabButtons.get(this.activeTab)?.focus();
  }

  openPhraseForm(selectedText: string): void {
    this.selectTab("phrases");
    this.views.phrases.editPhrase({ trigger: "", text: selectedText });
  }

  private selectTab(name: TabName): void {
    this.activeTab = name;
    this.update();
  }

  private createTabButton(name: TabName): HTMLElement {
    const onkeydown = (event: KeyboardEvent) => {
      const currentIndex = TAB_NAMES.indexOf(name);
      const targetIndex = {
        ArrowLeft: currentIndex - 1,
        ArrowRight: (currentIndex + 1) % TAB_NAMES.length,
        Home: 0,
        End: -1,
      }[event.key];
      if (targetIndex === undefined) return;
      event.preventDefault();
      this.selectTab(TAB_NAMES.at(targetIndex)!);
      this.focus();
    };
    const onclick = () => this.selectTab(name);
    const tab = createElement("button", { type: "button", role: "tab", id: name, onclick, onkeydown }, messages[name]);
    tab.setAttribute("aria-controls", "tabpanel");
    return tab;
  }
}
