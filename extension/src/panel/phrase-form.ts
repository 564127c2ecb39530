import type { Phrase } from "../api/types";
import { createButton, createElement, createLabeledControl, setChildren } from "../dom/element";
import { highlightSlots } from "../dom/slot-highlight";
import { messages } from "../i18n/panel";
import { formatApiError, type ViewContext } from "./view";

const PREVIEW_DEBOUNCE_MS = 250;

interface PhraseFormCallbacks {
  /** Saves `phrase` in place of `replacedPhrases`. Resolves to the stored phrase that prevented it, if any. */
  onSave: (phrase: Phrase, replacedPhrases: Phrase[]) => Promise<Phrase | undefined>;
  onCancel: () => void;
}

/**
 * Creates a form for editing `initialPhrase`. Only the previewed text can be saved, so that patient values never enter
 * a phrase unreviewed.
 */
export function createPhraseForm(
  { session }: ViewContext,
  initialPhrase: Phrase,
  { onSave, onCancel }: PhraseFormCallbacks,
): HTMLFormElement {
  const triggerInput = createElement("input", {
    value: initialPhrase.trigger,
    required: true,
    maxLength: 20,
    pattern: "\\S+",
  });
  const textInput = createElement("textarea", { value: initialPhrase.text, required: true, rows: 4 });
  const previewElement = createElement("p", { className: "card", lang: "zh-CN", role: "status" });
  const submitButton = createElement("button", { className: "primary", disabled: true }, messages.save);
  // The values in a stored phrase were kept on purpose.
  const keepValuesInput = createElement("input", { type: "checkbox", checked: initialPhrase.trigger !== "" });
  const conflictElement = createElement("div", { role: "alert" });
  let conflictingPhrase: Phrase | undefined;
  let previewText = "";
  let debounceTimer: ReturnType<typeof setTimeout> | undefined;

  async function updatePreview(): Promise<void> {
    const [inputText, shouldKeepValues] = [textInput.value, keepValuesInput.checked];
    // Mask the patient's name and id here, because the server does not know them.
    const { name, id } = session.chart.value ?? {};
    let maskedText = name && name.length > 1 ? inputText.replaceAll(name, "〔姓名〕") : inputText;
    if (id && id.length > 3) maskedText = maskedText.replaceAll(id, "〔编号〕");
    const result = await session.sendRequest("phrases/preview", { text: maskedText, keep_values: shouldKeepValues });
    if (inputText !== textInput.value || shouldKeepValues !== keepValuesInput.checked) return;
    previewText = result.ok ? result.body.text : "";
    setChildren(previewElement, ...(result.ok ? highlightSlots(previewText) : [formatApiError(result)]));
    submitButton.disabled = !previewText;
  }

  /** Shows the stored `phrase` that the next submission will overwrite. */
  function showConflict(phrase: Phrase | undefined): void {
    conflictingPhrase = phrase;
    setChildren(submitButton, phrase ? messages.replace : messages.save);
    setChildren(
      conflictElement,
      phrase && createElement("p", { className: "notice" }, messages.formatPhraseConflict(phrase.trigger)),
      phrase && createElement("p", { className: "card", lang: "zh-CN" }, ...highlightSlots(phrase.text)),
    );
  }

  for (const input of [textInput, keepValuesInput]) {
    input.addEventListener("input", () => {
      submitButton.disabled = true;
      clearTimeout(debounceTimer);
      debounceTimer = setTimeout(() => void updatePreview(), PREVIEW_DEBOUNCE_MS);
    });
  }
  triggerInput.addEventListener("input", () => showConflict(undefined));
  if (initialPhrase.text) void updatePreview();

  const onsubmit = (event: Event) => {
    event.preventDefault();
    const replacedPhrases = [initialPhrase, conflictingPhrase].filter((phrase): phrase is Phrase => !!phrase?.trigger);
    void onSave({ trigger: triggerInput.value, text: previewText }, replacedPhrases).then(showConflict);
  };
  return createElement(
    "form",
    { onsubmit, autocomplete: "off" },
    createLabeledControl(messages.trigger, triggerInput),
    createLabeledControl(messages.phraseText, textInput),
    createElement("label", {}, keepValuesInput, messages.keepValues),
    createElement("small", {}, messages.preview),
    previewElement,
    conflictElement,
    createElement("div", { className: "row" }, submitButton, createButton(messages.cancel, onCancel, "action")),
  );
}
