import { messages } from "../i18n/panel";
import { takeLastCodePoints } from "../shared/text";
import { createLiveView } from "./live-view";
import { createSuggestionCard } from "./suggestion-card";
import type { View, ViewContext } from "./view";

export function createSentencesView(viewContext: ViewContext): View {
  return createLiveView(viewContext, {
    route: "sentences",
    debounceMs: 300,
    freezesOnClick: true,
    emptyMessage: messages.noSentences,
    buildRequest: (draft) => ({
      ...viewContext.session.getContext(),
      before: takeLastCodePoints(draft.text.slice(0, draft.selection.start), 2000),
    }),
    renderResponse: ({ sentences }) =>
      sentences.map((sentence) =>
        createSuggestionCard(viewContext, { ...sentence, shouldJoin: true }, sentence.entity),
      ),
  });
}
