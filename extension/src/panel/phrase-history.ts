import type { Phrase } from "../api/types";
import { createButton, createElement, setChildren } from "../dom/element";
import { highlightSlots } from "../dom/slot-highlight";
import { getLanguageTag } from "../i18n";
import { messages } from "../i18n/panel";
import { createPlaceholder, formatApiError, type ViewContext } from "./view";

/** Creates a collapsed list of the overwritten and deleted phrases of `userId`, which loads when it is opened. */
export function createPhraseHistory(
  { session }: ViewContext,
  userId: string,
  onRestore: (phrase: Phrase) => unknown,
): HTMLElement {
  const list = createElement("div");
  const summary = createElement("summary", {}, messages.phraseHistory);
  const details = createElement("details", { className: "phrase-history" }, summary, list);

  async function loadHistory(): Promise<void> {
    const result = await session.sendRequest("phrases/history", { writer: userId });
    if (!result.ok) return void setChildren(list, createPlaceholder(formatApiError(result)));
    const cards = result.body.phrases.map(({ trigger, text, removed_at: removedAt }) => {
      const time = new Date(removedAt).toLocaleString(getLanguageTag(), { dateStyle: "short", timeStyle: "short" });
      const header = createElement(
        "header",
        {},
        createElement("b", {}, trigger),
        createElement("small", {}, time),
        createButton(messages.restore, () => onRestore({ trigger, text })),
      );
      const card = createElement("p", { className: "card", lang: "zh-CN" }, ...highlightSlots(text));
      return createElement("article", { className: "phrase", ariaLabel: trigger }, header, card);
    });
    setChildren(list, ...cards, !cards.length && createPlaceholder(messages.noRemovedPhrases));
  }

  details.addEventListener("toggle", () => details.open && void loadHistory());
  return details;
}
