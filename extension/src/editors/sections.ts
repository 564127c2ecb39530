/** Detects the current section from the nearest heading before the caret, or else from the field's labels. */

import type { Field } from ".";
import sectionAliases from "../../../server/yibi/text/sections.json";

const SECTION_BY_ALIAS = new Map(
  Object.entries<string[]>(sectionAliases).flatMap(([section, aliases]) =>
    [section, ...aliases].map((name) => [name, section]),
  ),
);
// Forms pad short names with spaces for alignment: 主　　诉.
const PADDING_PATTERN = "[ \\t\\u3000]{0,4}";
const SECTION_NAME_PATTERN = [...SECTION_BY_ALIAS.keys()]
  .sort((a, b) => b.length - a.length)
  .map((name) => [...name].join(PADDING_PATTERN))
  .join("|");
const NUMBERING_PATTERN = `(?:[(（]?[\\d一二三四五六七八九十]{1,2}[、.)）]${PADDING_PATTERN})?`;
/** Matches a heading at the start of a line or of a sentence, such as 查体： in a progress note. */
const HEADING_PATTERN = new RegExp(
  `(?:^|。)[ \\t\\u3000]{0,16}${NUMBERING_PATTERN}[【[]?(${SECTION_NAME_PATTERN})(?:[】\\]]|${PADDING_PATTERN}(?:[:：]|\\n))`,
  "gm",
);
const LABEL_PATTERN = new RegExp(SECTION_NAME_PATTERN);

function getCanonicalSection(name: string | undefined): string | undefined {
  return SECTION_BY_ALIAS.get(name?.replace(/\s/g, "") ?? "");
}

export function getSectionFromLabels(labels: string[]): string | undefined {
  return labels.map((label) => getCanonicalSection(LABEL_PATTERN.exec(label)?.[0])).find(Boolean);
}

export function detectSection(labels: string[], { text, start }: { text: string; start: number }): string | undefined {
  const textBeforeCaret = text.slice(0, start);
  let heading: string | undefined;
  for (const { 0: matchedText, 1: name, index } of textBeforeCaret.matchAll(HEADING_PATTERN)) {
    // An inline heading applies only until the end of its line.
    if (!matchedText.startsWith("。") || !textBeforeCaret.includes("\n", index)) heading = name;
  }
  return getCanonicalSection(heading) ?? getSectionFromLabels(labels);
}

/**
 * Returns a key that identifies a field across page loads. The URL path is omitted because it may contain a patient id,
 * and `name` is preferred because element ids are often random.
 */
export function getFieldKey({ editor, labels }: Field): string {
  const name = editor.element.getAttribute("name") || getSectionFromLabels(labels);
  return `${location.origin} ${name || editor.element.id || labels[0] || ""}`;
}
