/**
 * Candidates, insertion and slot navigation for one field and patient. Discarding the controller discards that state.
 */

import type { NoteContext, Slot, SlottedText, Transport } from "../api/types";
import { toViewportRect } from "../dom/geometry";
import type { Field } from "../editors";
import { isSameSnapshot, type Editor, type EditorSnapshot } from "../editors/editor";
import { detectSection } from "../editors/sections";
import type { PreferenceStore } from "../settings/schema";
import { resolveUserId } from "../settings/user-id";
import { formatShortcut, isModifierKey } from "../shared/keyboard";
import type { Observable } from "../shared/observable";
import type { PatientChart } from "../shared/patient-chart";
import {
  countSavedCharacters,
  findSlots,
  splitFirstClause,
  takeFirstCodePoints,
  takeLastCodePoints,
  type Span,
} from "../shared/text";
import { insertAndVerify, waitForRender } from "./insertion";
import { buildCandidateMenu, buildSlotMenu, type DisplayCandidate } from "./menus";
import { buildNoteContext } from "./note-context";
import type { Menu, SuggestionPopup } from "./popup";
import { CompletionRequestQueue } from "./request-queue";
import { findRestoredSlot, SlotSession } from "./slot-session";

export interface FieldDependencies {
  sendRequest: Transport;
  preferences: PreferenceStore;
  chart: Observable<PatientChart | null>;
  popup: SuggestionPopup;
}

/** The lengths of the context sent with a slot, from which the server infers its unit and the values already used. */
const SLOT_CONTEXT_LENGTHS = { before: 4000, after: 40 };
/** After this latency, the user no longer expects a popup. */
const LATE_RESPONSE_THRESHOLD_MS = 2000;
/** When Tab may be intended to leave the field, no row is highlighted until the user has had this long to read it. */
const AUTO_HIGHLIGHT_DELAY_MS = 600;
const UNDO_SHORTCUTS = ["Ctrl+Z", "Meta+Z"];
const LINE_BREAK_SHORTCUTS = ["Enter", "Shift+Enter"];

export class FieldController {
  private readonly editor: Editor;
  private readonly requestQueue: CompletionRequestQueue;
  /** The open popup and the snapshot for which it was built. */
  private popupState:
    { snapshot: EditorSnapshot; menu: Menu; candidates?: DisplayCandidate[]; hasNavigated?: boolean } | undefined;
  private requestedSnapshot: EditorSnapshot | undefined;
  private slotSession: SlotSession | undefined;
  /** The session in which a slot was last selected, which resumes if an undo restores one of its slots. */
  private lastSlotSession: SlotSession | undefined;
  /** The snapshot before an undo, or before a composition that replaces a slot. Cleared to cancel the restoration. */
  private snapshotBeforeEdit: EditorSnapshot | undefined;
  /** Incremented to invalidate pending asynchronous operations. */
  private generation = 0;

  constructor(
    readonly field: Field,
    private readonly dependencies: FieldDependencies,
  ) {
    this.editor = field.editor;
    this.requestQueue = new CompletionRequestQueue(dependencies.sendRequest);
  }

  /** Closes the popup and invalidates pending responses. */
  closePopup(): void {
    this.generation++;
    this.requestQueue.cancelRequests();
    this.requestedSnapshot = undefined;
    if (this.popupState) this.dependencies.popup.hide();
    this.popupState = undefined;
  }

  endInteraction(): void {
    this.closePopup();
    this.slotSession = this.snapshotBeforeEdit = undefined;
  }

  /** Closes the popup and warms up the worker when a key is sent to the IME. */
  handleImeKey(): void {
    this.closePopup();
    this.requestQueue.warmUpWorker();
  }

  /**
   * Requests suggestions again after the chart changes. A page may briefly show the previous patient's results under
   * the next patient's name.
   */
  refreshSuggestions(): void {
    const { popupState, requestedSnapshot } = this;
    this.slotSession?.clearCachedSlots();
    if (popupState && !popupState.candidates && isSameSnapshot(this.editor.readSnapshot(), popupState.snapshot))
      return this.selectSlot(popupState.snapshot);
    this.closePopup();
    if (requestedSnapshot && isSameSnapshot(this.editor.readSnapshot(), requestedSnapshot)) this.requestSuggestions();
  }

  /** Requests candidates for the caret position, at most once per snapshot. Called after the user types. */
  requestSuggestions(canRetry = true): void {
    const snapshot = this.editor.readSnapshot();
    // During a slot session, Tab must move to the next slot.
    if (!snapshot || snapshot.start !== snapshot.end || this.getValidSlotSession(snapshot)) return;
    if (this.requestedSnapshot && isSameSnapshot(snapshot, this.requestedSnapshot)) return;
    this.requestedSnapshot = snapshot;
    const { chart, preferences } = this.dependencies;
    const context = this.buildContext(snapshot);
    const userId = resolveUserId(chart.value, preferences.value);
    const lateDeadline = performance.now() + LATE_RESPONSE_THRESHOLD_MS;
    this.requestQueue.requestCandidates(snapshot, { ...context, writer: userId }, (candidates) => {
      if (isSameSnapshot(this.editor.readSnapshot(), snapshot))
        this.showCandidates(snapshot, candidates, performance.now() > lateDeadline);
      // No input occurred since the request, so the editor was still rendering, as wangEditor does after a composition.
      else if (canRetry) this.requestSuggestions(false);
    });
  }

  /** Moves the popup to the caret, or closes it if the snapshot changed or the caret is outside the viewport. */
  repositionPopup(): void {
    if (!this.popupState) return;
    const caret = isSameSnapshot(this.editor.readSnapshot(), this.popupState.snapshot) && this.editor.getCaretRect();
    if (!caret) return this.closePopup();
    const rect = toViewportRect(caret, this.editor.element);
    if (rect.y + rect.height < 0 || rect.y > innerHeight) return this.closePopup();
    this.dependencies.popup.positionAtCaret(rect, this.dependencies.preferences.value.listSide);
  }

  /** Handles a non-IME keydown `event`. Returns whether it was consumed. */
  handleKeyDown(event: KeyboardEvent): boolean {
    if (isModifierKey(event)) return false;
    this.snapshotBeforeEdit = undefined;
    const isHandled = (this.popupState || this.slotSession) && this.handleShortcut(formatShortcut(event), event.repeat);
    // Any other key may move the caret or the focus, which invalidates the popup and pending responses.
    if (!isHandled) this.closePopup();
    // An editor with its own undo history fires no `beforeinput` event.
    if (!isHandled && UNDO_SHORTCUTS.includes(formatShortcut(event))) void this.selectSlotAfterUndo();
    return !!isHandled;
  }

  private handleShortcut(shortcut: string, isRepeat: boolean): boolean {
    const { keys } = this.dependencies.preferences.value;
    if (![...(Object.values(keys) as string[]), ...LINE_BREAK_SHORTCUTS].includes(shortcut)) return false;
    const currentSnapshot = this.editor.readSnapshot();
    if (this.popupState && !isSameSnapshot(currentSnapshot, this.popupState.snapshot)) this.closePopup();
    if (!currentSnapshot) return false;

    if (this.popupState) {
      const { menu, candidates, hasNavigated } = this.popupState;
      const rowCount = menu.rows.length;
      // If there is no other row to highlight, the arrow keys keep their default action.
      if ((shortcut === keys.next || shortcut === keys.previous) && rowCount > (candidates ? 1 : 0)) {
        this.popupState.hasNavigated = true;
        this.dependencies.popup.highlightRow(
          shortcut === keys.next
            ? (menu.highlightedIndex + 1) % rowCount
            : (Math.max(menu.highlightedIndex, 0) + rowCount - 1) % rowCount,
        );
        return true;
      }
      // Accepting opens the next popup, whose first row an auto-repeating key would accept unread.
      if (isRepeat && candidates && shortcut === keys.accept) return true;
      if (menu.highlightedIndex >= 0 && (shortcut === keys.accept || (shortcut === "Enter" && hasNavigated)))
        return (menu.onAccept(menu.highlightedIndex), true);
      if (candidates && shortcut === keys.clause)
        return (
          void this.acceptCandidate(currentSnapshot, candidates[Math.max(menu.highlightedIndex, 0)]!, true),
          true
        );
      if (shortcut === keys.dismiss) return (this.endInteraction(), true);
    }

    const slotSession = this.getValidSlotSession(currentSnapshot);
    if (slotSession && shortcut === keys.dismiss) return (this.endInteraction(), true);
    // A line break would replace the selected slot.
    const isLineBreakOnSlot = LINE_BREAK_SHORTCUTS.includes(shortcut) && slotSession?.findSelectedSlot(currentSnapshot);
    if (slotSession && (shortcut === keys.nextSlot || isLineBreakOnSlot))
      return (this.selectSlot(slotSession.findNextSlot(currentSnapshot)), true);
    const previousSlot = slotSession && shortcut === keys.previousSlot && slotSession.findPreviousSlot(currentSnapshot);
    if (!previousSlot) return false;
    slotSession.clearCachedSlots();
    this.selectSlot(previousSlot);
    return true;
  }

  /** Replaces `span` with `text` and selects the first inserted slot, if any. */
  async insertText(
    snapshot: EditorSnapshot,
    span: Span,
    { text, slots }: SlottedText,
  ): Promise<"failed" | "done" | "slots"> {
    this.endInteraction();
    const { generation } = this;
    const insertion = await insertAndVerify(this.editor, snapshot, span, text);
    if (!insertion) return "failed";
    this.dependencies.preferences.addSavedCharacters(Math.max(0, countSavedCharacters(text) - (span.end - span.start)));
    if (!findSlots(text).length) return "done";
    if (generation === this.generation) this.startSlotSession(insertion.snapshot.text, insertion.span, slots);
    return "slots";
  }

  /** Starts a slot session for `range` of `text` and selects its first slot. Does nothing if the range has no slots. */
  startSlotSession(text: string, range: Span, slots?: Slot[]): void {
    const slotSession = new SlotSession(text, range, slots);
    const firstSlot = slotSession.findNextSlot({ text, start: range.start, end: range.start });
    if (firstSlot.start === firstSlot.end) return;
    this.slotSession = slotSession;
    this.selectSlot(firstSlot);
  }

  /**
   * Starts a slot session for the whole note if the selection is inside a slot, and otherwise ends the session. Called
   * after a click or the panel changes the selection.
   */
  startSlotSessionAtCaret(): void {
    const currentSnapshot = this.editor.readSnapshot();
    if (!currentSnapshot) return;
    const spans = findSlots(currentSnapshot.text);
    const slot = spans.find(
      ({ start, end }) =>
        start <= currentSnapshot.start &&
        currentSnapshot.end <= end &&
        start < currentSnapshot.end &&
        currentSnapshot.start < end,
    );
    if (!slot) return void (this.slotSession = undefined);
    this.slotSession = new SlotSession(currentSnapshot.text, { start: 0, end: spans.at(-1)!.end });
    this.selectSlot(slot);
  }

  /** Selects the slot, if any, that the imminent undo restores, and shows its options. */
  async selectSlotAfterUndo(): Promise<void> {
    const previousSnapshot = (this.snapshotBeforeEdit = this.editor.readSnapshot() ?? undefined);
    if (!previousSnapshot) return;
    const snapshot = await waitForRender(this.editor, ({ text }) => text !== previousSnapshot.text);
    if (!snapshot || this.snapshotBeforeEdit !== previousSnapshot) return;
    const slot = findRestoredSlot(previousSnapshot.text, snapshot.text);
    if (slot) this.resumeSlotSession({ ...slot, text: snapshot.text });
  }

  handleCompositionStart(): void {
    const snapshot = this.slotSession && this.editor.readSnapshot();
    this.snapshotBeforeEdit = snapshot && this.slotSession?.findSelectedSlot(snapshot) ? snapshot : undefined;
  }

  /** Reinserts the slot that a cancelled composition replaced, and shows its options. */
  async restoreSlotAfterComposition(): Promise<void> {
    const previousSnapshot = this.snapshotBeforeEdit;
    if (!previousSnapshot) return;
    const { text, start, end } = previousSnapshot;
    const textWithoutSlot = text.slice(0, start) + text.slice(end);
    const isSlotDeleted = (snapshot: EditorSnapshot) => snapshot.text.trimEnd() === textWithoutSlot.trimEnd();
    let snapshot = await waitForRender(this.editor, isSlotDeleted);
    if (snapshot && isSlotDeleted(snapshot) && this.snapshotBeforeEdit === previousSnapshot) {
      const insertion = await insertAndVerify(this.editor, snapshot, { start, end: start }, text.slice(start, end));
      snapshot = insertion?.snapshot ?? null;
    }
    if (snapshot?.text === text && this.snapshotBeforeEdit === previousSnapshot)
      this.resumeSlotSession(previousSnapshot);
  }

  /** Selects the slot that is the selection of `snapshot`, in the last session if it still applies. */
  private resumeSlotSession(snapshot: EditorSnapshot): void {
    this.slotSession = this.lastSlotSession;
    this.slotSession?.clearCachedSlots();
    if (this.getValidSlotSession(snapshot)) return this.selectSlot(snapshot);
    this.editor.selectSpan(snapshot);
    this.startSlotSessionAtCaret();
  }

  private buildContext(snapshot: EditorSnapshot): NoteContext {
    return buildNoteContext(this.dependencies.chart.value, detectSection(this.field.labels, snapshot));
  }

  private getValidSlotSession(currentSnapshot: EditorSnapshot): SlotSession | undefined {
    if (!this.slotSession?.containsSelection(currentSnapshot)) this.slotSession = undefined;
    return this.slotSession;
  }

  private showMenu(snapshot: EditorSnapshot, menu: Menu, candidates?: DisplayCandidate[]): void {
    this.popupState = { snapshot, menu, candidates };
    this.dependencies.popup.attachToField(this.editor.element);
    this.dependencies.popup.showMenu(menu);
    this.repositionPopup();
  }

  private showCandidates(snapshot: EditorSnapshot, allCandidates: DisplayCandidate[], isLate = false): void {
    const candidates = allCandidates.filter(
      (candidate) => this.editor.constrainText?.(getReplacedSpan(snapshot, candidate), candidate.text) !== null,
    );
    if (!candidates.length) return;
    const onAccept = (index: number) => void this.acceptCandidate(snapshot, candidates[index]!, false);
    const { keys } = this.dependencies.preferences.value;
    const mayLeaveField = isLate || (snapshot.end === snapshot.text.length && snapshot.text.endsWith("。"));
    const shouldDelayHighlight = mayLeaveField && keys.accept === "Tab";
    const menu: Menu = {
      ...buildCandidateMenu(candidates, keys),
      highlightedIndex: shouldDelayHighlight ? -1 : 0,
      onAccept,
    };
    this.showMenu(snapshot, menu, candidates);
    if (shouldDelayHighlight)
      setTimeout(
        () => this.popupState?.menu === menu && menu.highlightedIndex < 0 && this.dependencies.popup.highlightRow(0),
        AUTO_HIGHLIGHT_DELAY_MS,
      );
  }

  private async acceptCandidate(
    snapshot: EditorSnapshot,
    candidate: DisplayCandidate,
    isFirstClauseOnly: boolean,
  ): Promise<void> {
    if (!isSameSnapshot(this.editor.readSnapshot(), snapshot)) return this.closePopup();
    const [acceptedPart, remainingPart] = isFirstClauseOnly ? splitFirstClause(candidate) : [candidate, undefined];
    const pendingInsertion = this.insertText(snapshot, getReplacedSpan(snapshot, candidate), acceptedPart);
    const { generation } = this;
    if ((await pendingInsertion) !== "done" || generation !== this.generation) return;
    const currentSnapshot = this.editor.readSnapshot();
    if (currentSnapshot && remainingPart?.text)
      this.showCandidates(currentSnapshot, [{ ...candidate, ...remainingPart, typedPrefix: "", replace: 0 }]);
    else this.requestSuggestions();
  }

  /** Selects `span` and, if it is a slot, shows its options. An empty span at the end of the range ends the session. */
  private selectSlot(span: Span): void {
    this.closePopup();
    this.editor.selectSpan(span);
    const currentSnapshot = this.editor.readSnapshot();
    const slot = currentSnapshot && this.getValidSlotSession(currentSnapshot)?.findSelectedSlot(currentSnapshot);
    // No popup opens after the last slot, because one extra Tab would accept a candidate unread.
    if (!slot) return;
    this.lastSlotSession = this.slotSession;
    const cachedSlot = this.slotSession?.getCachedSlot(currentSnapshot.text, slot);
    this.showSlotOptions(currentSnapshot, cachedSlot ?? { label: slot.label, options: [] });
    if (!cachedSlot) void this.requestSlotOptions(currentSnapshot);
  }

  private async requestSlotOptions(snapshot: EditorSnapshot): Promise<void> {
    const { generation } = this;
    const textThroughSlot = takeLastCodePoints(snapshot.text.slice(0, snapshot.end), SLOT_CONTEXT_LENGTHS.before);
    const text = textThroughSlot + takeFirstCodePoints(snapshot.text.slice(snapshot.end), SLOT_CONTEXT_LENGTHS.after);
    const result = await this.dependencies.sendRequest("slots", {
      ...this.buildContext(snapshot),
      text,
    });
    const slot = result.ok && result.body.slots[findSlots(textThroughSlot).length - 1];
    if (slot && generation === this.generation) this.showSlotOptions(snapshot, slot);
  }

  private showSlotOptions(snapshot: EditorSnapshot, slot: Slot): void {
    const onAccept = (index: number) => void this.fillSlot(snapshot, slot.options[index]!.value);
    this.showMenu(snapshot, { ...buildSlotMenu(slot, this.dependencies.preferences.value.keys), onAccept });
  }

  private async fillSlot(snapshot: EditorSnapshot, value: string): Promise<void> {
    const { slotSession } = this;
    this.closePopup();
    const { generation } = this;
    const insertion =
      isSameSnapshot(this.editor.readSnapshot(), snapshot) &&
      (await insertAndVerify(this.editor, snapshot, snapshot, value));
    if (!insertion) return;
    this.dependencies.preferences.addSavedCharacters([...value].length);
    if (slotSession && generation === this.generation) this.selectSlot(slotSession.findNextSlot(insertion.snapshot));
  }
}

function getReplacedSpan({ text, start }: EditorSnapshot, { replace }: DisplayCandidate): Span {
  return { start: start - takeLastCodePoints(text.slice(0, start), replace).length, end: start };
}
