/** Types and helpers shared by the panel's views. */

import type { ApiError, Suggestion } from "../api/types";
import { createElement } from "../dom/element";
import { translateServerError } from "../i18n/errors";
import { messages } from "../i18n/panel";
import type { TabSession } from "../session/tab-session";

/** The panel's state for one patient. Views are created for one `ViewContext` and discarded with it. */
export interface ViewContext {
  session: TabSession;
  signal: AbortSignal;
  insertText(suggestion: Suggestion): Promise<void>;
  /** Records the `findings` that the current drag would insert into the note. */
  setDraggedFindings(findings: string[]): void;
}

export interface View {
  element: HTMLElement;
  /** Called when the view's visibility changes and, while it is visible, when the draft or chart changes. */
  update(isVisible: boolean): void;
}

export const createPlaceholder = (message: string) => createElement("p", { className: "quiet" }, message);

export function formatApiError(error: ApiError): string {
  return error.errorKind === "refused" ? translateServerError(error) : messages[error.errorKind];
}
