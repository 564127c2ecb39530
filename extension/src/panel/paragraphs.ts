import type { Paragraph } from "../api/types";
import { createElement } from "../dom/element";
import { messages } from "../i18n/panel";
import { splitSentences, takeLastCodePoints } from "../shared/text";
import { createSourceList, renderAnnotatedText } from "./annotated-text";
import { createLiveView } from "./live-view";
import { makeInsertable } from "./suggestion-card";
import type { View, ViewContext } from "./view";

export function createParagraphsView(viewContext: ViewContext): View {
  return createLiveView(viewContext, {
    route: "paragraphs",
    debounceMs: 400,
    freezesOnClick: true,
    emptyMessage: messages.noParagraphs,
    buildRequest: (draft) => ({ ...viewContext.session.getContext(), text: takeLastCodePoints(draft.text, 5000) }),
    renderResponse: ({ paragraphs }) =>
      paragraphs.length
        ? [
            createElement("small", {}, messages.paragraphHint),
            ...paragraphs.map((paragraph) => createParagraphCard(viewContext, paragraph)),
          ]
        : [],
  });
}

function createParagraphCard(viewContext: ViewContext, paragraph: Paragraph): HTMLElement {
  const { reasons, findings } = paragraph;
  const reasonText = reasons.length ? messages.reasonsPrefix + reasons.join("、") : messages.defaultReason;
  let end = 0;
  const sentenceElements = splitSentences(paragraph).map((sentence) => {
    const range = { start: end, end: (end += sentence.text.length) };
    return makeInsertable(viewContext, createElement("span", {}, ...renderAnnotatedText(paragraph, range)), {
      ...sentence,
      findings: findings.filter((finding) => sentence.text.includes(finding)),
      shouldJoin: true,
    });
  });
  const insertAllButton = makeInsertable(
    viewContext,
    createElement("span", { className: "action" }, messages.insertAll),
    { ...paragraph, shouldJoin: true },
  );
  return createElement(
    "article",
    { className: "card" },
    createElement("header", {}, createElement("small", { title: reasonText }, reasonText), insertAllButton),
    createElement("p", { lang: "zh-CN" }, ...sentenceElements),
    createSourceList(paragraph),
  );
}
