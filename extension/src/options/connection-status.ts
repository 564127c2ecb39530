import { requestViaWorker } from "../background/client";
import { createElement } from "../dom/element";
import { translateServerError } from "../i18n/errors";
import { messages } from "../i18n/settings";

/**
 * Requests a completion and shows the outcome in `statusElement`. /v1/health would succeed without a token, and a
 * cached status could be stale after the worker stops.
 */
export async function updateConnectionStatus(statusElement: HTMLElement): Promise<void> {
  const result = await requestViaWorker("complete", { before: "" });
  const statusText = result.ok
    ? messages.connected
    : result.errorKind === "refused"
      ? translateServerError(result)
      : messages[result.errorKind];
  statusElement.className = result.ok ? "connection up" : "connection down";
  if (statusElement.textContent !== statusText) statusElement.textContent = statusText;
}

export function createConnectionStatus(): HTMLElement {
  const statusElement = createElement("p", { className: "connection", role: "status" }, messages.checking);
  void updateConnectionStatus(statusElement);
  return statusElement;
}
