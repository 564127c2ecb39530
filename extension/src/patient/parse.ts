/** Checks the text displayed on an EHR page against each field's type. Times and allergy statements are left as read. */

import type { ProfileField } from "../settings/site-profile";
import {
  BANNER_DETAIL_PATTERN,
  DEPARTMENT_PATTERN,
  DIAGNOSIS_DETAIL_PATTERN,
  isKnownLabel,
  PLACEHOLDER_PATTERN,
  STATUS_BADGE_PATTERN,
  SURNAME_PATTERN,
} from "./vocabulary";

const MAX_AGE_YEARS = 130;
const MAX_SCALAR_LENGTH = 64;
const TOKEN_SEPARATOR_PATTERN =
  /[\s|｜/，,；;()（）[\]【】]+|(?<=[男女岁\s])[·•]|[·•](?=[男女\d\s])|(?<=[男女]性?)(?=\d)/;
const SEX_PATTERN = /^(?:(女性?|female|f)|男性?|male|m)$/i;
const YEARS_PATTERN = /^(\d{1,3})(?:周?岁.*|y|yrs?|years?)$/i;
const INFANT_AGE_PATTERN = /^\d{1,2}(?:个?月(?:\d{1,2}天)?|天|小时)$/;
const NAME_PATTERN = /^\p{L}[\p{L}·•*.' -]{1,39}\d{0,2}$/u;
const UNLABELED_NAME_PATTERN = /^\p{Script=Han}{2,4}$|^\p{Script=Han}+[·•][\p{Script=Han}·•]+$/u;
const DOSAGE_PATTERN =
  /^(?:[\d.]+\s*(?:[mμu]?g|ml|i?u|片|粒|支|袋)|(?:q\d*[dhnw]|qod|[btq]id|prn|st|po|iv\w*|i[mh])\b|口服|静[脉滴推注]|皮下|肌[内肉注]|雾化|每[日天晚])/i;

const DEFAULT_ITEM_SEPARATOR = /[\n；;。|｜]/;
const ITEM_SEPARATORS: Partial<Record<ProfileField, RegExp>> = {
  conditions: /[\n；;。|｜]|(?<!\d)、|\s(?=\d{1,2}[.、．](?!\d+\s*%))/,
  // A negation may span a list of allergens, so a comma separates only complete statements. The server parses each.
  allergies: /[\n；;。|｜]|(?<=过敏史?)[，,]/,
};

export function splitTokens(text: string): string[] {
  return text
    .replace(/(?<=\d)\s+(?=周?岁|个?月|天|小时|床|y(?:rs?|ears?)?\b)/gi, "")
    .split(TOKEN_SEPARATOR_PATTERN)
    .filter(Boolean);
}

function isBadge(token: string): boolean {
  return STATUS_BADGE_PATTERN.test(token) || BANNER_DETAIL_PATTERN.test(token);
}

/** Returns whether `token` is a badge, a sex or an age, and therefore not a name, an id or a list item. */
export function isBannerDetail(token: string): boolean {
  return isBadge(token) || [SEX_PATTERN, YEARS_PATTERN, INFANT_AGE_PATTERN].some((pattern) => pattern.test(token));
}

/** Returns the only distinct element of `values`, or undefined if there are none or several. */
export function getOnlyValue<T>(values: T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

export function parseSex(text: string): "male" | "female" | undefined {
  const matches = splitTokens(text).flatMap((token) => [SEX_PATTERN.exec(token)].filter((match) => match !== null));
  return getOnlyValue(matches.map((match) => (match[1] ? "female" : "male")));
}

/**
 * Returns the age in `text`. Years have no unit; an infant's age keeps its unit, so 3 months is not read as 3 years.
 */
export function parseAge(text: string): string | undefined {
  const tokens = splitTokens(text);
  const years = /^\d{1,3}$/.test(text) ? [text] : tokens.flatMap((token) => YEARS_PATTERN.exec(token)?.[1] ?? []);
  if (years.length) return getOnlyValue(years.filter((age) => Number(age) <= MAX_AGE_YEARS));
  // Elsewhere in a banner, a number of days is the length of stay.
  return tokens.find(
    (token, index) => INFANT_AGE_PATTERN.test(token) && (!index || SEX_PATTERN.test(tokens[index - 1]!)),
  );
}

/** Returns the name in `text`, which is known to start with one. */
function parseName(text: string): string | undefined {
  const tokens = splitTokens(text.replace(/^(\p{Script=Han})\s+(?=[^男女\P{Script=Han}])/u, "$1")).filter(
    (token) => !isBadge(token),
  );
  const endIndex = tokens.findIndex((token) => !/^[a-z.'-]+$/i.test(token) || isBannerDetail(token));
  const name = tokens.slice(0, endIndex < 0 ? undefined : endIndex || 1).join(" ");
  return NAME_PATTERN.test(name) && isNameCandidate(name) ? name : undefined;
}

function isNameCandidate(token: string): boolean {
  return (
    !isBannerDetail(token) && !isKnownLabel(token) && !DEPARTMENT_PATTERN.test(token) && !/过敏|信息|病区/.test(token)
  );
}

/** Returns the name in the unlabeled banner `text`: the only candidate before the sex, or else the only surname. */
export function findName(text: string): string | undefined {
  const tokens = splitTokens(text);
  const isCandidate = (token: string) => UNLABELED_NAME_PATTERN.test(token) && isNameCandidate(token);
  const sexIndex = tokens.findIndex((token) => SEX_PATTERN.test(token));
  const candidates = tokens.slice(0, sexIndex < 0 ? undefined : sexIndex).filter(isCandidate);
  return (
    (sexIndex < 0 ? undefined : getOnlyValue(candidates)) ??
    getOnlyValue(candidates.filter((token) => SURNAME_PATTERN.test(token)))
  );
}

/** Returns the value of the single-valued `field` in `text`, or undefined if `text` does not have the field's type. */
export function parseScalar(field: ProfileField, text: string): string | undefined {
  if (PLACEHOLDER_PATTERN.test(text)) return undefined;
  if (field === "sex") return parseSex(text);
  if (field === "age") return parseAge(text);
  if (field === "name") return parseName(text);
  const value =
    field === "id"
      ? text.split(/[\s|｜，,；;()（）]+/).find((token) => /[a-z\d]/i.test(token) && !isBannerDetail(token))
      : text
          .split(field === "department" ? /\s*[\n|｜/]/ : /\s*[\n|｜]/)[0]!
          .replace(/(?<=^\p{Script=Han}|\s\p{Script=Han})\s+/gu, "");
  return value && value.length <= MAX_SCALAR_LENGTH && !isBannerDetail(value) ? value : undefined;
}

/** Splits `lines` into the items of the list `field`, without numbering and badges. */
export function parseItems(field: ProfileField, lines: string[]): string[] {
  const items: string[] = [];
  for (const part of lines.flatMap((line) => line.split(ITEM_SEPARATORS[field] ?? DEFAULT_ITEM_SEPARATOR))) {
    const words = part
      .trim()
      .replace(/^\d{1,2}[.、．](?!\d+\s*(?:%|[a-z]))\s*/i, "")
      .split(/\s+/);
    // "2级 很高危" and "3天" qualify a diagnosis or a drug, so badges are removed only from an allergy's words.
    const isDetail = (word: string) =>
      field === "allergies" ? isBannerDetail(word) : field === "conditions" && DIAGNOSIS_DETAIL_PATTERN.test(word);
    const item = words.filter((word) => !isDetail(word)).join(" ");
    if (PLACEHOLDER_PATTERN.test(item) || !/\p{L}/u.test(item) || splitTokens(item).every(isBannerDetail)) continue;
    if (field === "medications" && items.length && DOSAGE_PATTERN.test(item)) items.push(`${items.pop()} ${item}`);
    else if (field === "allergies" || !/^(?:暂?无|none)$|^暂无/i.test(item)) items.push(item);
  }
  return items;
}

/** Returns whether the order `text` has a dose, a route or a dosage form, unlike an order for nursing or a diet. */
export function isDrugOrder(text: string): boolean {
  return /\d\s*(?:[mμu]?g|ml|i?u|万?单位)(?![a-z])|口服|静[滴推]|(?<![胸平摄涂X线])片|胶囊|注射[液用]|颗粒|[丸散膏剂栓](?:\s|$)/i.test(
    text,
  );
}
