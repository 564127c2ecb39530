import type { Block } from "../api/types";
import { createElement } from "../dom/element";
import { messages } from "../i18n/panel";
import { formatRelativeTime } from "../i18n/relative-time";
import { createLiveView } from "./live-view";
import { createSuggestionCard } from "./suggestion-card";
import type { View, ViewContext } from "./view";

/** Creates the view of the patient's lab panels, medications and diagnoses as insertable blocks. */
export function createBlocksView(viewContext: ViewContext): View {
  return createLiveView(viewContext, {
    route: "blocks",
    debounceMs: 300,
    emptyMessage: messages.noBlocks,
    buildRequest() {
      const chart = viewContext.session.chart.value;
      return chart && { patient: { ...chart.patient, notes: [] } };
    },
    renderResponse: ({ blocks }) =>
      blocks.map((block) =>
        createSuggestionCard(
          viewContext,
          { text: block.text, slots: [], shouldJoin: true },
          block.title,
          createTimeLabel(block.time),
        ),
      ),
  });
}

function createTimeLabel(time: Block["time"]): HTMLElement | string {
  if (!time) return "";
  const relativeTime = formatRelativeTime(time);
  return createElement("time", { className: relativeTime.isStale ? "old" : "" }, relativeTime.label);
}
