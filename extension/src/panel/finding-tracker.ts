/** Tracks the unconfirmed findings in one patient's note fields through edits. */

import type { Draft } from "../completion/draft";
import { findChangedSpan, splitAtSlots, type Span } from "../shared/text";

const SLOT_VALUE_PATTERN = "[^，。；\\n]{0,200}";
const WORD_CHARACTER_PATTERN = "[\\p{L}\\p{N}]";

type FieldState = Pick<Draft, "key" | "label" | "text">;

export interface TrackedFinding {
  clause: string;
  /** The field as it was last seen. */
  field: FieldState;
  /** The inserted occurrences in `field.text`. If there are none, the finding is retained in case of an undo or redo. */
  spans: Span[];
  /** Defined once the clause has appeared in the field. */
  boundedPattern?: RegExp;
}

export class FindingTracker {
  findings: TrackedFinding[] = [];

  /** Starts tracking `clauses`, which are about to be inserted into `field`. */
  addFindings(clauses: string[], field: FieldState): void {
    const trackedClauses = this.findings.flatMap((finding) => (finding.field.key === field.key ? finding.clause : []));
    for (const clause of new Set(clauses.map(trimClause))) {
      if (clause && !trackedClauses.includes(clause)) this.findings.push({ clause, field, spans: [] });
    }
  }

  removeFindings(findings: TrackedFinding[]): void {
    this.findings = this.findings.filter((finding) => !findings.includes(finding));
  }

  /** Updates the `spans` of the findings in `field` for its current text. */
  updateField(field: FieldState): void {
    for (const finding of this.findings) {
      if (finding.field.key !== field.key) continue;
      if (finding.field.text !== field.text) {
        finding.spans = findTrackedSpans(finding, field.text);
        const [span] = finding.spans;
        if (span) finding.boundedPattern ??= buildBoundedPattern(finding.clause, field.text, span);
      }
      finding.field = field;
    }
  }
}

/** Removes the trailing punctuation of `clause`, which may change when it is inserted. */
export function trimClause(clause: string): string {
  return clause.replace(/[，,；;。\s]+$/, "").trim();
}

/** Returns the source of a pattern that matches `clause` even after its slots have been filled. */
function buildPatternSource(clause: string): string {
  const segments = splitAtSlots(clause).map((segment) =>
    segment.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s*"),
  );
  // The lookahead and backreference emulate an atomic group, which prevents backtracking on a failed match.
  const formatSlotAndSegment = (segment: string, index: number) =>
    `(?=(${SLOT_VALUE_PATTERN}${segment && `?${segment}`}))\\${index}(?:)`;
  return segments.map((segment, index) => (index ? formatSlotAndSegment(segment, index) : segment)).join("");
}

/** Returns a pattern for `clause`, which is at `span` of `text`, that stops matching when a word is added to an end. */
function buildBoundedPattern(clause: string, text: string, { start, end }: Span): RegExp {
  const isBoundary = (character = "") => !new RegExp(WORD_CHARACTER_PATTERN, "u").test(character);
  const lookbehind = isBoundary(text[start - 1]) ? `(?<!${WORD_CHARACTER_PATTERN})` : "";
  const lookahead = isBoundary(text[end]) ? `(?!${WORD_CHARACTER_PATTERN})` : "";
  return new RegExp(lookbehind + buildPatternSource(clause) + lookahead, "gu");
}

/** Returns the occurrences of `finding` in `newText`, except those that the user wrote and the edit did not change. */
function findTrackedSpans({ clause, field, spans, boundedPattern }: TrackedFinding, newText: string): Span[] {
  const pattern = boundedPattern ?? new RegExp(buildPatternSource(clause), "gu");
  const findMatches = (text: string) =>
    [...text.matchAll(pattern)].flatMap(({ 0: match, index }) =>
      match ? { start: index, end: index + match.length } : [],
    );
  const change = findChangedSpan(field.text, newText);
  const lengthChange = newText.length - field.text.length;
  const untrackedStarts = new Set(findMatches(field.text).map(({ start }) => start));
  for (const { start } of spans) untrackedStarts.delete(start);
  return findMatches(newText).filter(({ start, end }) => {
    if (end <= change.start) return !untrackedStarts.has(start);
    return start < change.end || !untrackedStarts.has(start - lengthChange);
  });
}
