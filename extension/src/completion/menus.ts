/** Builds the popup's rows and hints for candidates and for slot options. */

import type { Candidate, Slot } from "../api/types";
import { defineMessages } from "../i18n";
import { formatRelativeTime } from "../i18n/relative-time";
import type { KeyBindings } from "../settings/schema";
import { formatShortcutLabel } from "../shared/keyboard";
import { splitFirstClause } from "../shared/text";
import type { Menu, MenuRow } from "./popup";

const messages = defineMessages({
  accept: ["采用", "accept"],
  clause: ["只取一句", "one clause"],
  dismiss: ["关闭", "close"],
  choose: ["选值", "choose"],
  fill: ["填入", "fill it in"],
  nextSlot: ["下一处", "next"],
  type: ["直接输入", "type it"],
  record: ["本患者", "this patient"],
  standardValue: ["通用选项", "not from the chart"],
  personal: ["我的短语", "my phrase"],
});

function formatHint(...bindings: [key: string | false, action: string][]): string {
  return bindings.flatMap(([key, action]) => (key ? `${formatShortcutLabel(key)} ${action}` : [])).join(" · ");
}

/** A candidate whose already typed prefix has been moved from `text` to `typedPrefix`. */
export interface DisplayCandidate extends Candidate {
  typedPrefix: string;
}

export function buildCandidateMenu(candidates: DisplayCandidate[], keys: KeyBindings): Pick<Menu, "rows" | "getHint"> {
  const hasMultipleClauses = candidates.some((candidate) => splitFirstClause(candidate)[1].text);
  return {
    rows: candidates.map(({ typedPrefix, text, kind }): MenuRow => ({
      typedPrefix,
      text,
      annotation: kind === "record" || kind === "personal" ? messages[kind] : undefined,
    })),
    getHint: () =>
      formatHint(
        [keys.accept, messages.accept],
        [hasMultipleClauses && keys.clause, messages.clause],
        [keys.dismiss, messages.dismiss],
      ),
  };
}

export function buildSlotMenu({ label, options }: Slot, keys: KeyBindings): Omit<Menu, "onAccept"> {
  return {
    rows: options.map(({ value, time, source }): MenuRow => {
      const relativeTime = time ? formatRelativeTime(time) : undefined;
      return {
        text: value,
        annotation: [relativeTime?.label, source || messages.standardValue].filter(Boolean).join(" · "),
        isStale: relativeTime?.isStale,
      };
    }),
    // No row is highlighted initially, so that tabbing through slots never fills one unreviewed.
    highlightedIndex: -1,
    getHint: (hasHighlight) => {
      const primaryBinding: [string, string] = hasHighlight
        ? [keys.accept, messages.fill]
        : [keys.nextSlot, messages.nextSlot];
      return `${label}: ${messages.type} · ${formatHint([options.length > 0 && keys.next, messages.choose], primaryBinding)}`;
    },
  };
}
