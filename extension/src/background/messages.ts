import type { Route } from "../api/types";
import type { FrameMessage } from "../session/messages";
import type { Preferences } from "../settings/schema";

/** A message to the background worker, sent with `sendWorkerMessage`. */
export type WorkerMessage =
  | { type: "ask"; route: Route; question: unknown }
  | { type: "preferences" }
  | { type: "update"; changes: Partial<Preferences> }
  | { type: "count"; characterCount: number }
  | { type: "relay"; message: FrameMessage };
