/** The background worker's client, for content scripts and extension pages. */

import type { ApiResult, RequestBody, Route } from "../api/types";
import type { WorkerMessage } from "./messages";

/** Sends `message` to the worker. Resolves to undefined if it is unreachable, as in open pages after an update. */
export async function sendWorkerMessage<T>(message: WorkerMessage): Promise<T | undefined> {
  try {
    return (await chrome.runtime.sendMessage<WorkerMessage, T | null>(message)) ?? undefined;
  } catch {
    return undefined;
  }
}

export async function requestViaWorker<R extends Route>(route: R, requestBody: RequestBody<R>): Promise<ApiResult<R>> {
  const result = await sendWorkerMessage<ApiResult<R>>({ type: "ask", route, question: requestBody });
  return (
    result ?? {
      ok: false,
      errorKind: "unreachable",
      message: "The extension's background worker did not respond. Reload the page.",
    }
  );
}
