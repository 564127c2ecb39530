import type { Finding } from "../api/types";
import type { Draft } from "../completion/draft";
import { createElement } from "../dom/element";
import { findingKindLabels, messages } from "../i18n/panel";
import { createLiveView } from "./live-view";
import { createTextReference } from "./text-reference";
import type { View, ViewContext } from "./view";

const MAX_DISPLAYED_FINDINGS = 100;

/**
 * Creates the findings view. `onCountChange` receives the finding count and whether any finding is not an unfilled
 * slot.
 */
export function createChecksView(
  viewContext: ViewContext,
  onCountChange: (findingCount: number, hasSeriousFinding: boolean) => void,
): View {
  const isUnfilledSlot = ({ kind }: Finding) => kind === "slot";
  return createLiveView(viewContext, {
    route: "check",
    debounceMs: 700,
    emptyMessage: messages.noFindings,
    buildRequest: (draft) => (draft.text.trim() ? { ...viewContext.session.getContext(), text: draft.text } : null),
    onClear: () => onCountChange(0, false),
    renderResponse({ findings }, draft) {
      onCountChange(findings.length, !findings.every(isUnfilledSlot));
      const sortedFindings = [...findings].sort((a, b) => Number(isUnfilledSlot(a)) - Number(isUnfilledSlot(b)));
      return sortedFindings
        .slice(0, MAX_DISPLAYED_FINDINGS)
        .map((finding) => createFindingCard(viewContext, draft, finding));
    },
  });
}

function createFindingCard({ session }: ViewContext, draft: Draft, finding: Finding): HTMLElement {
  const { quotedText, selectInNote } = createTextReference(session, draft, finding);
  return createElement(
    "button",
    {
      type: "button",
      className: finding.kind === "slot" ? "card finding" : "card finding serious",
      onclick: selectInNote,
    },
    createElement("span", { className: "tag" }, findingKindLabels[finding.kind] ?? finding.kind),
    createElement("b", { lang: "zh-CN" }, quotedText),
    createElement("span", { lang: "zh-CN" }, finding.message),
  );
}
