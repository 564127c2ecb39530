/** Routes input events in this frame and its same-origin descendants to the focused field's `FieldController`. */

import type { Suggestion } from "../api/types";
import { getFieldRect } from "../dom/geometry";
import { getFocusPath } from "../dom/traversal";
import { detectField } from "../editors";
import { CanvasEditor } from "../editors/canvas/editor";
import { detectSection, getFieldKey } from "../editors/sections";
import { isPaused } from "../settings/schema";
import { isImeEvent } from "../shared/keyboard";
import { ObservableValue, type Observable } from "../shared/observable";
import type { Span } from "../shared/text";
import type { Draft } from "./draft";
import { attachListeners, type EventHandlers } from "./events";
import { FieldController, type FieldDependencies } from "./field-controller";
import { findInsertionOffset, isInserting } from "./insertion";
import { joinSuggestion } from "./joining";
import { SuggestionPopup } from "./popup";

/** The delay between the last edit and the publication of the draft to the panel. */
const DRAFT_DEBOUNCE_MS = 200;

interface FrameOptions {
  /** The origin of the top frame, which is matched against `pausedSites`. */
  siteOrigin: Observable<string>;
  installPageBridge: (ownerDocument: Document) => void | Promise<void>;
  bufferedEvents?: Event[];
}

interface TrackedField {
  id: string;
  key: string;
  focusedElement: HTMLElement;
  controller: FieldController;
}

export class FrameController {
  readonly draft = new ObservableValue<Draft | null>(null);
  /** True from an edit until `draft` is updated. */
  readonly isTyping = new ObservableValue(false);
  readonly lastKeyEvent = new ObservableValue<KeyboardEvent | null>(null);
  private readonly dependencies: FieldDependencies;
  /** The last focused note field. */
  private currentField: TrackedField | undefined;
  private focusedElement: HTMLElement | null = null;
  private isComposing = false;
  /** The key whose keydown was intercepted. Its keyup is intercepted too. */
  private interceptedKey: string | undefined;
  private readonly bridgedDocuments = new WeakSet<Document>();
  private suggestionTimer: ReturnType<typeof setTimeout> | undefined;
  private publishTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    dependencies: Omit<FieldDependencies, "popup">,
    private readonly options: FrameOptions,
    signal: AbortSignal,
  ) {
    this.dependencies = { ...dependencies, popup: new SuggestionPopup(signal) };
    this.subscribeToChart(signal);
    dependencies.preferences.subscribe(() => {
      if (this.isPaused()) this.currentField?.controller.endInteraction();
      this.schedulePublish();
    }, signal);
    signal.addEventListener("abort", () => this.resetState());
    attachListeners(this.createEventHandlers(), (element) => this.handleFocus(element), signal, options.bufferedEvents);
  }

  async insertText(draftId: string, suggestion: Suggestion): Promise<boolean> {
    const controller = this.getControllerForDraft(draftId);
    const snapshot = controller?.field.editor.readSnapshot();
    if (!controller || !snapshot) return false;
    const caretOffset = findInsertionOffset(snapshot);
    const caret = { start: caretOffset, end: caretOffset };
    controller.field.editor.selectSpan(caret);
    // A hidden or inert field cannot be focused, and the text would be inserted into another field.
    if (getFocusPath().at(-1) !== this.currentField?.focusedElement) return false;
    const insertion = suggestion.shouldJoin
      ? joinSuggestion(snapshot.text, caretOffset, suggestion)
      : { ...suggestion, span: caret };
    if (!insertion.text) return true;
    const insertionStatus = await controller.insertText(snapshot, insertion.span, insertion);
    this.schedulePublish();
    return insertionStatus !== "failed";
  }

  selectSpan(draftId: string, span: Span): void {
    const controller = this.getControllerForDraft(draftId);
    controller?.field.editor.selectSpan(span);
    controller?.startSlotSessionAtCaret();
  }

  isFieldFocused(): boolean {
    return this.focusedElement === this.currentField?.focusedElement;
  }

  private subscribeToChart(signal: AbortSignal): void {
    const { chart } = this.dependencies;
    let [chartId, patientJson] = [chart.value?.id, JSON.stringify(chart.value?.patient)];
    const refreshIfPatientChanged = () => {
      const previousJson = patientJson;
      patientJson = JSON.stringify(chart.value?.patient);
      if (patientJson !== previousJson) this.getActiveController()?.refreshSuggestions();
    };
    chart.subscribe((newChart) => {
      // Keep the state when the first chart is set, because the user may already be typing.
      if (chartId !== undefined && newChart?.id !== chartId) this.resetState();
      else if (newChart?.id !== chartId) this.schedulePublish();
      chartId = newChart?.id;
      // Deferred until every patient source has updated the chart.
      queueMicrotask(refreshIfPatientChanged);
    }, signal);
  }

  private createEventHandlers(): EventHandlers {
    return {
      keydown: (event) => {
        this.lastKeyEvent.set(event);
        this.interceptedKey = undefined;
        if (isImeEvent(event) || this.isComposing) return this.getActiveController()?.handleImeKey();
        // A canvas editor fires no other event when its caret moves.
        this.schedulePublish();
        if (!this.getActiveController()?.handleKeyDown(event)) return;
        event.preventDefault();
        event.stopImmediatePropagation();
        this.interceptedKey = event.key;
      },
      // Some dialogs close on the keyup of Escape, which would discard the note.
      keyup: (event) => {
        if (event.key === this.interceptedKey) event.stopImmediatePropagation();
      },
      compositionstart: () => {
        this.isComposing = true;
        clearTimeout(this.publishTimer);
        this.handleEdit(false);
        this.getActiveController()?.handleCompositionStart();
      },
      // Browsers differ on whether the last `input` event precedes or follows `compositionend`.
      compositionend: ({ data }) => {
        if (!this.isComposing) return;
        this.isComposing = false;
        this.handleEdit(data !== "");
        this.suggestImmediately();
        if (data === "") void this.getActiveController()?.restoreSlotAfterComposition();
      },
      // `input` is unsuitable: editors such as Slate suppress it, and a page's execCommand fires a trusted one.
      beforeinput: ({ inputType, isComposing }) => {
        if (isInserting()) return;
        this.isComposing = isComposing;
        this.handleEdit(!isComposing && /^insert(Text|CompositionText|FromComposition)$/.test(inputType));
        if (inputType === "historyUndo") void this.getActiveController()?.selectSlotAfterUndo();
      },
      input: () => this.suggestImmediately(),
      selectionchange: () => this.handleCaretMove(),
      scroll: () => this.handleCaretMove(),
      resize: () => {
        this.getActiveController()?.repositionPopup();
        // Skip the debounce, so that the panel is not laid out for the field's previous position.
        queueMicrotask(() => this.publishDraft());
      },
      pointerdown: (event) => {
        if (!this.dependencies.popup.isEventTarget(event)) this.getActiveController()?.closePopup();
      },
      click: (event) => {
        this.schedulePublish();
        const controller = this.getActiveController();
        const isInField = controller && event.composedPath().includes(controller.field.editor.element);
        // An editor may move its caret only after the click event.
        if (isInField) setTimeout(() => this.getActiveController()?.startSlotSessionAtCaret());
      },
      drop: ({ dataTransfer }) => {
        const textLength = dataTransfer?.getData("text/plain").length ?? 0;
        setTimeout(() => this.handleDrop(textLength), DRAFT_DEBOUNCE_MS / 4);
      },
      blur: () => {
        // `activeElement` does not change when the focus moves to another window.
        if (!this.focusedElement?.ownerDocument.hasFocus()) this.currentField?.controller.closePopup();
      },
    };
  }

  private handleFocus(element: HTMLElement | null): void {
    // An editor may make its frame editable only after focusing it.
    const mayHaveBecomeEditable = element !== this.currentField?.focusedElement && element?.isContentEditable;
    // No event announces that the page has opened its own option list, which closes the popup.
    if (element?.localName === "input") this.getActiveController()?.repositionPopup();
    if (element === this.focusedElement && !mayHaveBecomeEditable) return;
    this.focusedElement = element;
    this.isComposing = false;
    this.isTyping.set(false);
    this.currentField?.controller.endInteraction();
    if (element === this.currentField?.focusedElement && !this.revalidateField()) return;
    const field = element && element !== this.currentField?.focusedElement && detectField(element);
    if (field) {
      const { ownerDocument } = element;
      if (field.editor.needsPageBridge && !this.bridgedDocuments.has(ownerDocument)) {
        this.bridgedDocuments.add(ownerDocument);
        void this.options.installPageBridge(ownerDocument)?.then(() => this.publishDraft());
      }
      this.currentField = {
        id: Math.random().toString(36).slice(2),
        key: getFieldKey(field),
        focusedElement: element,
        controller: new FieldController(field, this.dependencies),
      };
      // Screen readers announce a live region only if it was attached before its content changed.
      if (!this.isPaused()) this.dependencies.popup.attachToField(field.editor.element);
    }
    if (element === this.currentField?.focusedElement) this.publishDraft();
  }

  /**
   * Detects the current field again, since a page may hide or relabel it while it is unfocused. Returns false, and
   * resets the state, if it is no longer a note field.
   */
  private revalidateField(): boolean {
    const { currentField } = this;
    const field = currentField && detectField(currentField.focusedElement);
    if (!field) return (this.resetState(), false);
    currentField.key = getFieldKey(field);
    currentField.controller.field.labels = field.labels;
    return true;
  }

  /** Discards all state of the current patient. The field is detected again on the next event. */
  private resetState(): void {
    this.currentField?.controller.endInteraction();
    clearTimeout(this.suggestionTimer);
    this.suggestionTimer = undefined;
    this.currentField = undefined;
    this.focusedElement = null;
    this.isTyping.set(false);
    this.draft.set(null);
  }

  private isPaused(): boolean {
    return isPaused(this.dependencies.preferences.value, this.options.siteOrigin.value, this.currentField?.key);
  }

  private getActiveController(): FieldController | undefined {
    return this.isFieldFocused() && !this.isPaused() ? this.currentField?.controller : undefined;
  }

  private getControllerForDraft(draftId: string): FieldController | undefined {
    return draftId === this.currentField?.id && !this.isPaused() && !this.isComposing
      ? this.currentField.controller
      : undefined;
  }

  /**
   * Closes the popup and, if `shouldSuggest`, schedules a completion request for after the editor has applied the edit.
   */
  private handleEdit(shouldSuggest: boolean): void {
    this.getActiveController()?.closePopup();
    clearTimeout(this.suggestionTimer);
    this.suggestionTimer = undefined;
    if (shouldSuggest) {
      this.suggestionTimer = setTimeout(() => {
        this.suggestionTimer = undefined;
        this.getActiveController()?.requestSuggestions();
      });
    }
    this.isTyping.set(this.getActiveController() !== undefined);
    this.schedulePublish();
  }

  /**
   * Runs a scheduled completion request once the text is in the DOM, because Chrome delays timers until the next frame.
   */
  private suggestImmediately(): void {
    const controller = this.suggestionTimer === undefined ? undefined : this.getActiveController();
    if (!(controller?.field.editor instanceof CanvasEditor)) controller?.requestSuggestions();
  }

  private handleCaretMove(): void {
    this.getActiveController()?.repositionPopup();
    this.schedulePublish();
  }

  private handleDrop(textLength: number): void {
    const controller = this.getActiveController();
    const snapshot = controller?.field.editor.readSnapshot();
    if (!snapshot || !textLength) return;
    // Most editors leave dropped text selected; the others put the caret after it.
    controller?.startSlotSession(snapshot.text, {
      start: snapshot.start < snapshot.end ? snapshot.start : Math.max(0, snapshot.end - textLength),
      end: snapshot.end,
    });
  }

  private schedulePublish(): void {
    if (!this.currentField || this.isComposing) return;
    clearTimeout(this.publishTimer);
    this.publishTimer = setTimeout(() => this.publishDraft(), DRAFT_DEBOUNCE_MS);
  }

  private publishDraft(): void {
    if (!this.currentField || this.isComposing) return;
    this.isTyping.set(false);
    if (!this.isFieldFocused() && !this.revalidateField()) return;
    const { id, key, controller } = this.currentField;
    const { editor, labels } = controller.field;
    if (!editor.element.isConnected || !editor.element.ownerDocument.defaultView) return this.resetState();
    editor.clearTextCache?.();
    const snapshot = this.isPaused() ? { text: "", start: 0, end: 0 } : editor.readSnapshot();
    if (!snapshot) return;
    const { text, start, end } = snapshot;
    const section = detectSection(labels, snapshot);
    this.draft.set({
      id,
      key,
      label: labels[0] ?? "",
      section,
      text,
      selection: { start, end },
      rect: getFieldRect(editor.element),
    });
  }
}
