/** Identifies fields that do not contain note text. Their content is never read. */

import { hasComboboxMarkup, splitIdentifier } from "./page-popups";

const PRIVATE_LABEL_PATTERN = new RegExp(
  "(姓名|名字|签名|签字|医师|医生|护士|记录者|陈述者|联系人|联系方式|身份证|证件|号码?|电话|手机|邮箱|邮编|[住地]址|籍贯|出生地|出生日期|" +
    "工作单位|用户名?|账户|密码|口令|验证码|\\b(name|id|mrn|number|phone|address|e-?mail|password))$",
  "i",
);
const SEARCH_LABEL_PATTERN = /^(请?输入.*)?(搜索|查询|检索|查找)|(搜索|查询|检索|查找|关键[字词])[….]*$|\bsearch\b/i;
/** Matches words in a `name` or `id` attribute, including the pinyin initials of 姓名, 身份证号, 住院号 and 联系电话. */
const PRIVATE_NAME_PATTERN =
  /\b((user|patient|full)?name|login|passw(or)?d|pwd|id ?(card|no|number)|patient id|mrn|(tele)?phone|tel|mobile|e?mail|addr(ess)?|search|query|keywords?|captcha|(br|hz)?xm|sfzh?|zyh|lxdh)\b/;
const NON_TEXT_INPUT_SELECTOR =
  "[role=searchbox], [role=combobox], [role=spinbutton], [list], [inputmode]:not([inputmode=text])";
const EXCLUDED_CONTAINER_SELECTOR =
  "search, [role=search], [data-yibi=off], [aria-readonly=true], .CodeMirror, .cm-editor, .monaco-editor";

export function isPrivateLabel(label: string): boolean {
  const normalizedLabel = label.replace(/[(（][^)）]*[)）]$/, "").replace(/(?<=\p{Script=Han})\s+/gu, "");
  return PRIVATE_LABEL_PATTERN.test(normalizedLabel) || SEARCH_LABEL_PATTERN.test(normalizedLabel);
}

export function isPrivateName(name: string): boolean {
  return PRIVATE_NAME_PATTERN.test(splitIdentifier(name));
}

export function isExcludedField(element: HTMLElement, ancestors: Element[], labels: string[]): boolean {
  if (
    ancestors.some((ancestor) => ancestor.matches(EXCLUDED_CONTAINER_SELECTOR)) ||
    element.matches(NON_TEXT_INPUT_SELECTOR)
  )
    return true;
  if (element.matches("[data-yibi=on]")) return false;
  if (element.matches("input, textarea") && hasComboboxMarkup(element)) return true;
  // Any other autocomplete token denotes personal data: "name", "tel", "current-password".
  if (!/^(on|off|)$/.test(element.getAttribute("autocomplete") ?? "")) return true;
  // A textarea's placeholder may list topics for the note, so only its first label is checked.
  const reliableLabels = element.localName === "input" ? labels : labels.slice(0, 1);
  return reliableLabels.some(isPrivateLabel) || [element.id, element.getAttribute("name") ?? ""].some(isPrivateName);
}
