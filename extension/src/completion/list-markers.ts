/** Finds and renumbers the markers of list items: 1. 1、 1) (1) and ①. */

import type { Span } from "../shared/text";

// A period before a digit is a decimal point, except in 1.2型糖尿病.
const MARKER_PATTERN =
  /(?<=^|[\s。；;：:，,])(?:\d{1,2}[.．、](?!\d(?!型))|\d{1,2}[)）]|[(（]\d{1,2}[)）]|[①-⑳])[ \u00a0]*/g;
const SENTENCE_START_PATTERN = /(?<=(?:^|[。；;\n])\s*)/y;
const OPEN_BRACKET_PATTERN = /(?<=[(（][^()（）\n]*)/y;
const NUMBER_PATTERN = /\d+|[①-⑳]/;
const CIRCLED_NUMBERS = "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳";
/** A colon at the end, a heading on a later line or a blank line ends a list. */
const LIST_END_PATTERN = /[：:]\s*$|\n[^\n，。：:]{1,10}[：:]|\n\s*\n\s*\S/;

export interface ListMarker extends Span {
  text: string;
  number: number;
}

/**
 * Returns the markers in `text`. Renumbering must never change a value, so a number inside a sentence counts only if it
 * is 1 or follows the previous marker, and one that ends a parenthesis, as in （Killip 2）, never does.
 */
export function findListMarkers(text: string): ListMarker[] {
  const markers: ListMarker[] = [];
  for (const { 0: markerText, index } of text.matchAll(MARKER_PATTERN)) {
    const numeral = NUMBER_PATTERN.exec(markerText)![0];
    const number = CIRCLED_NUMBERS.indexOf(numeral) + 1 || Number(numeral);
    SENTENCE_START_PATTERN.lastIndex = OPEN_BRACKET_PATTERN.lastIndex = index;
    const closesBracket = /^\d+[)）]/.test(markerText) && OPEN_BRACKET_PATTERN.test(text);
    const isInSequence = number === 1 || number - 1 === markers.at(-1)?.number;
    if (!closesBracket && (isInSequence || SENTENCE_START_PATTERN.test(text)))
      markers.push({ start: index, end: index + markerText.length, text: markerText, number });
  }
  return markers;
}

/** Returns the last marker of the list that is still open at the end of `text`, if any. */
export function findOpenListMarker(text: string): ListMarker | undefined {
  const marker = findListMarkers(text).at(-1);
  return marker && !LIST_END_PATTERN.test(text.slice(marker.end)) ? marker : undefined;
}

/** Returns the marker for `number` in the style of `marker`. */
function formatMarker(marker: ListMarker, number: number): string {
  return marker.text.replace(NUMBER_PATTERN, (numeral) =>
    CIRCLED_NUMBERS.includes(numeral) ? (CIRCLED_NUMBERS[number - 1] ?? `(${number})`) : String(number),
  );
}

/**
 * Renumbers the first list in `text` to follow `previousMarker` in its style, or to start at 1 if there is none. A list
 * that starts at 1 after other text is a new list, and is unchanged.
 */
export function renumberList(text: string, previousMarker?: ListMarker): string {
  const markers = findListMarkers(text);
  const [firstMarker] = markers;
  if (!firstMarker) return text;
  const startsInsideItem = firstMarker.start > 0;
  if (startsInsideItem && (firstMarker.number === 1 || !previousMarker)) return text;
  let [result, offset, itemCount] = ["", 0, 0];
  for (const marker of markers) {
    // Any other marker belongs to a nested list, or is not a marker.
    if (marker.text.trim() !== formatMarker(firstMarker, firstMarker.number + itemCount).trim()) continue;
    const number = (previousMarker?.number ?? 0) + ++itemCount;
    result += text.slice(offset, marker.start) + formatMarker(previousMarker ?? firstMarker, number);
    offset = marker.end;
  }
  return result + text.slice(offset);
}
