/** The state and operations used by the panel and the patient sources. The top frame of a tab owns the session. */

import type { NoteContext, Suggestion, Transport } from "../api/types";
import type { Draft } from "../completion/draft";
import type { PreferenceStore } from "../settings/schema";
import type { Observable, ObservableValue } from "../shared/observable";
import type { ChartWarning, PatientChart } from "../shared/patient-chart";
import type { Span } from "../shared/text";

export interface TabSession {
  readonly sendRequest: Transport;
  readonly preferences: PreferenceStore;
  /** Set by the patient sources: to null as soon as the page leaves a patient, then to the next patient's chart. */
  readonly chart: ObservableValue<PatientChart | null>;
  /** Updated after a debounce delay, never during IME composition. Reset to null when the page leaves a patient. */
  readonly draft: Observable<Draft | null>;
  /** Whether this site or the draft's field is paused. The draft of a paused field has empty `text`. */
  readonly isPaused: Observable<boolean>;
  /** True from an edit until `draft` is updated. Not reported by cross-origin frames. */
  readonly isTyping: Observable<boolean>;
  /** Set on each keydown before it is handled, which is the last opportunity to detect a patient change. */
  readonly lastKeyEvent: Observable<unknown>;
  /** The warnings passed to `setWarnings`, by source. Cleared when the patient changes. */
  readonly responseWarnings: Observable<Record<string, ChartWarning[]>>;
  /** Aborts when Yibi is removed from the page. */
  readonly signal: AbortSignal;

  /** Returns the section, note type, department and patient to send with a request about the draft. */
  getContext(): NoteContext;
  getUserId(): string;
  /** Replaces the `warnings` that the banner displays for `source`, such as the route that returned them. */
  setWarnings(source: string, warnings: ChartWarning[]): void;
  /** Inserts `suggestion` at the caret as one undo step, counts saved characters, and selects the first slot. */
  insertText(suggestion: Suggestion): Promise<boolean>;
  /** Focuses the draft's field and selects `span`. */
  selectSpan(span: Span): void;
}
