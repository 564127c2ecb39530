/** The view that lists, edits, imports and exports the user's personal phrases. */

import type { ApiError, Phrase, ResponseBody } from "../api/types";
import { createButton, createElement, createLabeledControl, setChildren } from "../dom/element";
import { messages } from "../i18n/panel";
import { getDisplayName } from "../settings/user-id";
import { isImeEvent } from "../shared/keyboard";
import { createPhraseFile, readPhraseFile } from "./phrase-file";
import { createPhraseForm } from "./phrase-form";
import { createPhraseHistory } from "./phrase-history";
import { createSuggestionCard } from "./suggestion-card";
import { createPlaceholder, formatApiError, type View, type ViewContext } from "./view";

export class PhrasesView implements View {
  private readonly userIdInput = createElement("input", { maxLength: 40, autocomplete: "off" });
  private readonly notice = createElement("p", { className: "notice", role: "status" });
  private readonly body = createElement("div");
  readonly element = createElement(
    "div",
    {},
    createLabeledControl(messages.userIdLabel, this.userIdInput),
    this.notice,
    this.body,
  );
  private phrases: Phrase[] = [];
  private userId = "";
  private isVisible = false;
  private isEditing = false;

  constructor(private readonly viewContext: ViewContext) {
    this.userIdInput.addEventListener("change", () => void this.saveUserId());
    this.userIdInput.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || isImeEvent(event) || !this.isEditing) return;
      event.preventDefault();
      this.body.querySelector("input")?.focus();
    });
  }

  update(isVisible: boolean): void {
    const { session } = this.viewContext;
    const userId = getDisplayName(session.getUserId());
    const needsReload = isVisible && (!this.isVisible || userId !== this.userId);
    this.isVisible = isVisible;
    if (!needsReload) return;
    if (userId !== this.userId) this.phrases = [];
    this.userIdInput.value = this.userId = userId;
    this.userIdInput.disabled = Boolean(session.chart.value?.writer);
    this.render();
    if (this.userId) void this.applyResponse(session.sendRequest("phrases/list", { writer: this.userId }));
  }

  editPhrase(initialPhrase: Phrase): void {
    const form = createPhraseForm(this.viewContext, initialPhrase, {
      onCancel: () => this.closeForm(),
      onSave: async (phrase, replacedPhrases) => {
        // Clicking a button leaves the focus in `userIdInput`, which therefore has not fired `change`.
        await this.saveUserId();
        if (!this.userId) return void this.userIdInput.focus();
        const response = await this.savePhrases([phrase], replacedPhrases);
        if (response && !response.conflicts.length) this.closeForm();
        return response?.conflicts[0];
      },
    });
    this.isEditing = true;
    setChildren(this.body, form);
    (this.userId ? form.querySelector("input") : this.userIdInput)?.focus();
  }

  private async saveUserId(): Promise<void> {
    const userId = this.userIdInput.value.trim();
    if (userId !== this.userId) await this.viewContext.session.preferences.update({ writer: userId });
  }

  private closeForm(): void {
    this.isEditing = false;
    this.render();
    this.body.querySelector("button")?.focus();
  }

  /** Renders the phrase list or the error that `request` resolves to. Returns the response body on success. */
  private async applyResponse<Body extends ResponseBody<"phrases/list">>(
    request: Promise<{ ok: true; body: Body } | ApiError>,
  ): Promise<Body | undefined> {
    const { userId } = this;
    const result = await request;
    if (userId !== this.userId) return undefined;
    if (!result.ok) return void setChildren(this.notice, formatApiError(result));
    this.phrases = result.body.phrases;
    this.render();
    return result.body;
  }

  /** Saves `phrases`. The server overwrites only `replacedPhrases`, and reports any other as a conflict. */
  private savePhrases(phrases: Phrase[], replacedPhrases: Phrase[] = []) {
    const requestBody = { writer: this.userId, phrases, replaces: replacedPhrases };
    return this.applyResponse(this.viewContext.session.sendRequest("phrases/save", requestBody));
  }

  private deletePhrase({ trigger }: Phrase) {
    return this.applyResponse(this.viewContext.session.sendRequest("phrases/delete", { writer: this.userId, trigger }));
  }

  /** Restores `phrase` in place of the listed phrase with its trigger, which moves to the history. */
  private async restorePhrase(phrase: Phrase): Promise<void> {
    const listedPhrases = this.phrases.filter(({ trigger }) => trigger === phrase.trigger);
    const response = await this.savePhrases([phrase], listedPhrases);
    if (response?.conflicts.length) setChildren(this.notice, messages.formatPhraseConflict(phrase.trigger));
  }

  private render(): void {
    setChildren(this.notice, !this.userId && messages.userIdRequired);
    if (this.isEditing) return;
    if (!this.userId) return void setChildren(this.body);
    const fileInput = createElement("input", {
      type: "file",
      accept: ".json",
      onchange: () => void this.importPhrases(fileInput.files?.[0]),
    });
    const toolbar = createElement(
      "div",
      { className: "row" },
      createButton(messages.newPhrase, () => this.editPhrase({ trigger: "", text: "" }), "action"),
      createButton(messages.import, () => Object.assign(fileInput, { value: "" }).click(), "action"),
      this.phrases.length > 0 && createButton(messages.export, () => this.exportPhrases(), "action"),
    );
    setChildren(
      this.body,
      toolbar,
      ...this.phrases.map((phrase) => this.createPhraseCard(phrase)),
      !this.phrases.length && createPlaceholder(messages.noPhrases),
      createPhraseHistory(this.viewContext, this.userId, (phrase) => this.restorePhrase(phrase)),
    );
  }

  private createPhraseCard(phrase: Phrase): HTMLElement {
    const handleDelete = async () => {
      if (!(await this.deletePhrase(phrase))) return;
      setChildren(
        this.notice,
        messages.formatDeleted(phrase.trigger),
        createButton(messages.undo, () => this.restorePhrase(phrase), "action"),
      );
    };
    return createElement(
      "article",
      { className: "phrase", ariaLabel: phrase.trigger },
      createElement(
        "header",
        {},
        createElement("b", {}, phrase.trigger),
        createButton(messages.edit, () => this.editPhrase(phrase)),
        createButton(messages.remove, handleDelete),
      ),
      createSuggestionCard(this.viewContext, { text: phrase.text, slots: [] }),
    );
  }

  private exportPhrases(): void {
    const href = URL.createObjectURL(createPhraseFile(this.phrases));
    createElement("a", { href, download: "yibi-phrases.json" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** Imports the phrases in `file`, skipping those whose trigger already exists. */
  private async importPhrases(file: File | undefined): Promise<void> {
    if (!file) return;
    try {
      const filePhrases = await readPhraseFile(file);
      const savedCount = (await this.savePhrases(filePhrases))?.saved_count;
      if (savedCount !== undefined)
        setChildren(this.notice, messages.formatImported(savedCount, filePhrases.length - savedCount));
    } catch (error) {
      setChildren(this.notice, (error as Error).message);
    }
  }
}
