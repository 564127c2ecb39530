/** Renders a suggestion's slots, unconfirmed findings and facts from the patient's record. */

import type { Suggestion } from "../api/types";
import { createElement } from "../dom/element";
import { highlightSlots } from "../dom/slot-highlight";
import { messages } from "../i18n/panel";
import { formatRelativeTime } from "../i18n/relative-time";
import { findSlots, toUtf16Offset, type Span } from "../shared/text";
import { trimClause } from "./finding-tracker";

type SourceSpan = NonNullable<Suggestion["sources"]>[number];

function formatSource({ source, time }: SourceSpan): string {
  return [source, time && formatRelativeTime(time).label].filter(Boolean).join(" · ");
}

/** Returns the nodes for `range` of the text of `suggestion`, with its findings and supported facts marked. */
export function renderAnnotatedText(
  { text, findings = [], sources = [] }: Suggestion,
  range: Span = { start: 0, end: text.length },
): (Node | string)[] {
  const annotations = [
    ...sources.map((source) => ({
      start: toUtf16Offset(text, source.start),
      end: toUtf16Offset(text, source.end),
      className: "supported",
      title: messages.sourcesPrefix + formatSource(source),
    })),
    ...findings
      .flatMap((finding) => findOccurrences(text, trimClause(finding)))
      .map((span) => ({ ...span, className: "unverified", title: messages.unverifiedFinding })),
  ];
  const slots = findSlots(text);
  const innerOffsets = annotations
    .flatMap(({ start, end }) => [start, end])
    .filter((offset) => range.start < offset && offset < range.end)
    .filter((offset) => !slots.some(({ start, end }) => start < offset && offset < end));
  const offsets = [...new Set([range.start, ...innerOffsets, range.end])].sort((a, b) => a - b);
  return offsets.slice(1).flatMap((end, index) => {
    const start = offsets[index]!;
    const nodes = highlightSlots(text.slice(start, end));
    const annotation = annotations.find((span) => span.start <= start && end <= span.end);
    return annotation
      ? createElement("span", { className: annotation.className, title: annotation.title }, ...nodes)
      : nodes;
  });
}

/** Returns an element that lists the distinct sources of `suggestion`, or undefined if it has none. */
export function createSourceList({ sources = [] }: Suggestion): HTMLElement | undefined {
  const labels = [...new Set(sources.map(formatSource))].filter(Boolean);
  if (labels.length)
    return createElement("small", { className: "sources" }, messages.sourcesPrefix + labels.join("；"));
}

function findOccurrences(text: string, clause: string): Span[] {
  const spans = [];
  for (let start = text.indexOf(clause); clause && start >= 0; start = text.indexOf(clause, start + clause.length))
    spans.push({ start, end: start + clause.length });
  return spans;
}
