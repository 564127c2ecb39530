/** Messages between the frames of a tab, the toolbar popup and the embed script. */

import type { Suggestion } from "../api/types";
import type { Draft } from "../completion/draft";
import type { PatientChart } from "../shared/patient-chart";
import type { Span } from "../shared/text";

export type FrameMessage =
  | { type: "hello" }
  | { type: "chart"; chart: PatientChart | null; siteOrigin: string }
  | { type: "draft"; draft: Draft; chartId?: string; hasFocus: boolean }
  | { type: "insert"; draftId: string; suggestion: Suggestion }
  | { type: "select"; draftId: string; span: Span };

/** Dispatched on the window when the embed script starts, so that the content script stops. */
export const EMBED_STARTED_EVENT = "yibi-embedded";

/** Sent by the toolbar popup to a tab's top frame, which responds with a `PageState`. */
export interface PageStateRequest {
  type: "page";
}

export interface PageState {
  origin: string;
  field: Pick<Draft, "key" | "label"> | null;
}
