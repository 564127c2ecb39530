/** Finds a field's labels. EHR forms rarely use <label>; the label is often the text before the field. */

import { iterateAncestors } from "../dom/traversal";

const MAX_LABEL_LENGTH = 30;
/** Structured templates mark their labels and the wrappers of their fields with `contenteditable=false`. */
export const EDITABLE_SELECTOR = "[contenteditable]:not([contenteditable=false])";
const FIELD_SELECTOR = `textarea, input:not([type=hidden], [type=button], [type=checkbox]), iframe, ${EDITABLE_SELECTOR}`;
/** Matches the rich editor controls that lie between a field and its label. */
const EDITOR_TOOLBAR_SELECTOR =
  "[role=toolbar], [class*=toolbar], [class*=w-e-bar], .tox-editor-header, .cke_top, .cke_voice_label, .ck-editor__top, .ck-voice-label";

function trimLabel(text: string | null | undefined): string {
  return (text ?? "").replace(/^[\s*]+|[\s*:：]+$/g, "");
}

function getDeclaredLabels(element: Element): string[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const labelIds = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const labels = [...((element as HTMLInputElement).labels ?? []), ...labelIds.map((id) => root.getElementById(id))];
  // A label that wraps a textarea also contains the textarea's initial text.
  const getLabelNodes = (label: Element) => [...label.childNodes].filter((node) => !node.contains(element));
  return labels.map((label) =>
    label
      ? getLabelNodes(label)
          .map((node) => node.textContent)
          .join("")
      : "",
  );
}

/** Returns the nearest text before `element`, or "" if another field is nearer. */
function getPrecedingText(element: Element): string {
  for (const ancestor of iterateAncestors(element)) {
    if (ancestor.localName === "body" || ancestor.localName === "html") continue;
    for (let node = ancestor.previousSibling; node; node = node.previousSibling) {
      if (node.nodeType === Node.ELEMENT_NODE) {
        const sibling = node as Element;
        if (!sibling.getClientRects().length || sibling.matches(EDITOR_TOOLBAR_SELECTOR)) continue;
        if (sibling.firstElementChild?.matches(EDITOR_TOOLBAR_SELECTOR)) continue;
        if (sibling.matches(FIELD_SELECTOR) || sibling.querySelector(FIELD_SELECTOR)) return "";
      } else if (node.nodeType !== Node.TEXT_NODE) continue;
      // A template may draw brackets around a field, and its label may follow the previous sentence.
      if (/[\p{L}\p{N}]/u.test(node.textContent ?? "")) return node.textContent!.replace(/^.*。(?=.+[:：]\s*$)/s, "");
    }
  }
  return "";
}

/** Returns the candidate labels of `element`, most reliable first. */
export function findLabels(element: HTMLElement): string[] {
  const getAttribute = (name: string) => element.getAttribute(name);
  // Rich editors set a generic aria-label, such as "Rich Text Area".
  const ariaLabels = element.isContentEditable
    ? [getPrecedingText(element), getAttribute("aria-label")]
    : [getAttribute("aria-label")];
  const explicitLabels = [...getDeclaredLabels(element), ...ariaLabels].map(trimLabel).filter(Boolean);
  const inferredLabels = explicitLabels.length ? [] : [getPrecedingText(element)];
  return [...explicitLabels, ...inferredLabels, getAttribute("title"), getAttribute("placeholder")]
    .map(trimLabel)
    .filter((label) => label && label.length <= MAX_LABEL_LENGTH);
}
