/**
 * Slot, clause and offset utilities. Offsets count UTF-16 code units, except in API bodies, where they count code
 * points.
 */

import type { SlottedText } from "../api/types";

const SLOT_PATTERN = /〔([^〔〕\n]{1,20})〕/g;
const FIRST_CLAUSE_PATTERN = new RegExp(
  `^[，,；;。！？\\s]*(?:${SLOT_PATTERN.source}|[^，,；;。！？\\n])*[，,；;。！？\\n]*`,
);

/** A range of text offsets. `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

export interface SlotSpan extends Span {
  label: string;
}

export function findSlots(text: string): SlotSpan[] {
  return [...text.matchAll(SLOT_PATTERN)].map(({ 0: slotText, 1: label = "", index }) => ({
    start: index,
    end: index + slotText.length,
    label,
  }));
}

/** Returns the segments of `text` before, between and after its slots: one more segment than there are slots. */
export function splitAtSlots(text: string): string[] {
  return text.split(SLOT_PATTERN).filter((_, index) => index % 2 === 0);
}

/** Returns the number of code points in `text`, excluding slots, which the user still has to fill. */
export function countSavedCharacters(text: string): number {
  return [...splitAtSlots(text).join("")].length;
}

/** Converts `codePointOffset`, as returned by the server, to a UTF-16 offset in `text`. */
export function toUtf16Offset(text: string, codePointOffset: number): number {
  let offset = 0;
  for (let index = 0; index < codePointOffset && offset < text.length; index++)
    offset += text.codePointAt(offset)! > 0xffff ? 2 : 1;
  return offset;
}

/** Returns the last `count` code points of `text`. */
export function takeLastCodePoints(text: string, count: number): string {
  let offset = text.length;
  for (let index = 0; index < count && offset > 0; index++)
    offset -= (text.codePointAt(offset - 2) ?? 0) > 0xffff ? 2 : 1;
  return text.slice(offset);
}

/** Returns the first `count` code points of `text`. */
export function takeFirstCodePoints(text: string, count: number): string {
  return text.slice(0, toUtf16Offset(text, count));
}

/** Returns the span of `newText` between its common prefix and suffix with `oldText`. It is empty for a deletion. */
export function findChangedSpan(oldText: string, newText: string): Span {
  const maxLength = Math.min(oldText.length, newText.length);
  let [prefixLength, suffixLength] = [0, 0];
  while (prefixLength < maxLength && oldText[prefixLength] === newText[prefixLength]) prefixLength++;
  while (prefixLength + suffixLength < maxLength && oldText.at(-1 - suffixLength) === newText.at(-1 - suffixLength))
    suffixLength++;
  return { start: prefixLength, end: newText.length - suffixLength };
}

/** Pairs each of the consecutive `segments` of a text with the entries of `slots` that it contains. */
function distributeSlots({ slots }: SlottedText, segments: string[]): SlottedText[] {
  const remainingSlots = [...slots];
  return segments.map((text) => ({ text, slots: remainingSlots.splice(0, findSlots(text).length) }));
}

/**
 * Splits `slottedText` after its first clause. A list joined by 、 is one clause, so a negation keeps its full scope.
 */
export function splitFirstClause(slottedText: SlottedText): [SlottedText, SlottedText] {
  const firstClause = FIRST_CLAUSE_PATTERN.exec(slottedText.text)![0];
  return distributeSlots(slottedText, [firstClause, slottedText.text.slice(firstClause.length)]) as [
    SlottedText,
    SlottedText,
  ];
}

/** Splits `slottedText` after each sentence terminator, semicolon or line break. */
export function splitSentences(slottedText: SlottedText): SlottedText[] {
  return distributeSlots(slottedText, slottedText.text.match(/[^。！？；\n]+[。！？；\n]*|[。！？；\n]+/g) ?? []);
}
