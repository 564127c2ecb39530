/** Adapts a paragraph, sentence or block to the text around the caret. */

import type { SlottedText } from "../api/types";
import { findSlots, splitAtSlots, type Span } from "../shared/text";
import { findListMarkers, findOpenListMarker, renumberList } from "./list-markers";

/** The length of the text before the caret that is compared with a suggestion. */
const MAX_CONTEXT_LENGTH = 4000;
/** A shorter overlap inside a clause is a coincidence. */
const MIN_OVERLAP_LENGTH = 2;

// Punctuation inside a slot, a number or a time does not end a clause.
const CLAUSE_PATTERN = /((?:〔[^〔〕\n]*〕|(?<=\d)[,:](?=\d)|[^，,；;。！？!?：:\n])*)([，,；;。！？!?：:\s]*)/g;
const LEADING_PUNCTUATION_PATTERN = /^[，,、；;。！？!?：:\s]+/;
const TRAILING_PUNCTUATION_PATTERN = /[，,、；;。！？!?：:\s]+$/;
/** The end of text that needs no separator: punctuation, an opening bracket, a heading or a Chinese list number. */
const SEPARATED_END_PATTERN =
  /(?:^|[，,、；;。！？!?：:\n（(“「【】…]|[。！？][”」）)]|[^\d]\.|[(（][一二三四五六七八九十]+[)）])$/;
/** A subject, an adverb of time or a connective, which the suggestion continues without a comma. */
const CONNECTIVE_END_PATTERN =
  /(?:患者|患儿|病人|既往|平素|目前|今日|自诉|给予|予以?|诊断为|考虑|提示|建议|伴有?|以及)$/;
const NEGATION_PATTERN = /[无未不否没非]/;
const TYPED_VALUE_PATTERN = /^(?:〔[^〔〕]*〕|[<>≤≥]?\d[\d./~-]*|[左右双])/;
const ALPHANUMERIC_PAIR_PATTERN = /^[\w.]{2}$/;

/** `start` to `end` is the clause's `text`, which excludes its list marker and its punctuation. */
interface Clause extends Span {
  text: string;
  markerStart: number;
  /** The offset after the punctuation. */
  nextStart: number;
}

/** The text that replaces `span` of the note. It is empty if the note already has the whole suggestion. */
export interface JoinedInsertion extends SlottedText {
  span: Span;
}

/**
 * Returns the edit that inserts `suggestion` at `caretOffset` of `noteText`, without the text that is already next to
 * the caret, with one punctuation mark on each side, and with its list numbers continuing the note's. The edit never
 * deletes a word of the note.
 */
export function joinSuggestion(noteText: string, caretOffset: number, suggestion: SlottedText): JoinedInsertion {
  const before = noteText.slice(Math.max(0, caretOffset - MAX_CONTEXT_LENGTH), caretOffset);
  const after = noteText.slice(caretOffset);
  const source = suggestion.text.replace(LEADING_PUNCTUATION_PATTERN, "").trimEnd();
  const { replacedLength, skippedLength, isInsideClause } = findOverlap(before, source);
  // The suggestion stays whole if one of its clauses replaces typed words.
  const end = replacedLength && !isInsideClause ? source.length : findTrailingOverlap(source, skippedLength, after);
  const remainder = source.slice(skippedLength, end);
  if (!remainder) return { span: { start: caretOffset, end: caretOffset }, text: "", slots: [] };

  let keptText = before.slice(0, before.length - replacedLength);
  let text: string;
  if (isInsideClause) text = renumberList(remainder, findOpenListMarker(keptText));
  else [keptText, text] = joinStart(keptText, remainder);
  const [skippedSlotCount, slotCount] = [source.slice(0, skippedLength), remainder].map(
    (part) => findSlots(part).length,
  ) as [number, number];
  return {
    span: { start: caretOffset - (before.length - keptText.length), end: caretOffset },
    text: joinEnd(text, after),
    slots: suggestion.slots.slice(skippedSlotCount, skippedSlotCount + slotCount),
  };
}

function splitClauses(text: string): Clause[] {
  const markerEnds = new Map(findListMarkers(text).map(({ start, end }) => [start, end]));
  return [...text.matchAll(CLAUSE_PATTERN)].flatMap(({ 0: match, 1: content = "", index }) => {
    const start = markerEnds.get(index) ?? index;
    const clauseText = text.slice(start, index + content.length).trimEnd();
    const span = { start, end: start + clauseText.length, markerStart: index, nextStart: index + match.length };
    return clauseText ? [{ ...span, text: clauseText }] : [];
  });
}

/**
 * Compares the end of `before` with `source`. The first `skippedLength` characters of `source` are already typed, and
 * the last `replacedLength` characters of `before` are to be replaced.
 */
function findOverlap(before: string, source: string) {
  const [typedClauses, clauses] = [splitClauses(before), splitClauses(source)];
  const lastTyped = typedClauses.at(-1);
  const isOpen = lastTyped !== undefined && /^[^\S\n]*$/.test(before.slice(lastTyped.end));
  for (let count = Math.min(typedClauses.length, clauses.length); count > 0; count--) {
    const matchedLengths = typedClauses
      .slice(-count)
      .map(({ text }, index) => (index ? matchPrefix : matchSuffixToPrefix)(text, clauses[index]!.text));
    const isMatch = matchedLengths.every((length, index) =>
      isOpen && index === count - 1 ? length > 0 : length === clauses[index]!.text.length,
    );
    if (!isMatch) continue;
    const { start, nextStart } = clauses[count - 1]!;
    return isOpen
      ? {
          replacedLength: before.length - lastTyped.end,
          skippedLength: start + matchedLengths.at(-1)!,
          isInsideClause: true,
        }
      : { replacedLength: 0, skippedLength: nextStart, isInsideClause: false };
  }
  // The unfinished clause is a list number without its period, or begins a later clause, which then replaces it.
  const isReplaced =
    isOpen &&
    (findListMarkers(source)[0]?.start === 0 && /(?:^|[\n。；])\d{1,2}$/.test(before)
      ? true
      : lastTyped.text.length >= MIN_OVERLAP_LENGTH && clauses.some(({ text }) => text.startsWith(lastTyped.text)));
  return { replacedLength: isReplaced ? before.length - lastTyped.start : 0, skippedLength: 0, isInsideClause: false };
}

/** Returns the length of the prefix of `clause` that equals `typedText`, which may fill its slots, or else 0. */
function matchPrefix(typedText: string, clause: string): number {
  const slots = findSlots(clause);
  let remainingText = typedText;
  for (const [index, segment] of splitAtSlots(clause).entries()) {
    if (segment.startsWith(remainingText)) return (slots[index - 1]?.end ?? 0) + remainingText.length;
    const value = remainingText.startsWith(segment) && TYPED_VALUE_PATTERN.exec(remainingText.slice(segment.length));
    if (!value) break;
    remainingText = remainingText.slice(segment.length + value[0].length);
  }
  return 0;
}

/** Like `matchPrefix`, for the longest suffix of `typedText` that is not negated and does not split a number or word. */
function matchSuffixToPrefix(typedText: string, clause: string): number {
  let length = matchPrefix(typedText, clause);
  for (let offset = 1; !length && offset <= typedText.length - MIN_OVERLAP_LENGTH; offset++) {
    if (NEGATION_PATTERN.test(typedText[offset - 1]!) && !NEGATION_PATTERN.test(clause[0]!)) break;
    const isCandidate =
      clause.startsWith(typedText.slice(offset, offset + MIN_OVERLAP_LENGTH)) &&
      !ALPHANUMERIC_PAIR_PATTERN.test(typedText.slice(offset - 1, offset + 1));
    if (isCandidate) length = matchPrefix(typedText.slice(offset), clause);
  }
  return length;
}

/** Returns the offset in `source`, at least `minOffset`, of the trailing clauses that `after` begins with. */
function findTrailingOverlap(source: string, minOffset: number, after: string): number {
  const clauses = splitClauses(source).filter(({ end }) => end > minOffset);
  const nextClauses = splitClauses(after.slice(0, source.length * 2 + 1));
  const firstIndex = clauses.findIndex((_, firstIndex) =>
    clauses
      .slice(firstIndex)
      .every(({ start, end }, index) => source.slice(Math.max(start, minOffset), end) === nextClauses[index]?.text),
  );
  return Math.max(minOffset, clauses[firstIndex]?.markerStart ?? source.length);
}

/** Returns the part of `before` to keep, and `text` with the separator and the list numbers that follow from it. */
function joinStart(before: string, text: string): [keptText: string, text: string] {
  const previousMarker = findOpenListMarker(before);
  const [firstMarker] = findListMarkers(text);
  const isList = firstMarker?.start === 0;
  if (previousMarker?.end === before.length) {
    if (!isList) return [before, renumberList(text, previousMarker)];
    const renumberedText = renumberList(text, { ...previousMarker, number: previousMarker.number - 1 });
    return [before, renumberedText.slice(findListMarkers(renumberedText)[0]?.end)];
  }
  const renumberedText = renumberList(text, previousMarker);
  const trimmedBefore = before.replace(/[^\S\n]+$/, "");
  const startsNewLine =
    isList &&
    !/(?:^|[\n：:])$/.test(trimmedBefore) &&
    (text.includes("\n") || (previousMarker?.start !== undefined && before[previousMarker.start - 1] === "\n"));
  if (startsNewLine) return [trimmedBefore, `\n${renumberedText}`];
  if (SEPARATED_END_PATTERN.test(trimmedBefore)) return [before, renumberedText];
  const isConnective = CONNECTIVE_END_PATTERN.test(trimmedBefore);
  const separator = isList ? (isConnective ? "：" : "。") : isConnective ? "" : "，";
  return [trimmedBefore, separator + renumberedText];
}

/** Returns `text` with the punctuation that it needs before `after`. Punctuation in the note takes precedence. */
function joinEnd(text: string, after: string): string {
  const [nextCharacter = "\n"] = after.replace(/^[^\S\n]+/, "");
  if (/[，,、；;。！？!?：:）)”」]/.test(nextCharacter)) return text.replace(TRAILING_PUNCTUATION_PATTERN, "");
  if (nextCharacter === "\n") return text.trimEnd();
  if (text.includes("\n")) return `${text.trimEnd()}\n`;
  return TRAILING_PUNCTUATION_PATTERN.test(text) ? text : `${text}。`;
}
