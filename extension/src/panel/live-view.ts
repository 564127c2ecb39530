import type { RequestBody, ResponseBody, Route } from "../api/types";
import type { Draft } from "../completion/draft";
import { createElement, setChildren } from "../dom/element";
import { messages } from "../i18n/panel";
import { waitForValue } from "../shared/observable";
import type { ChartWarning } from "../shared/patient-chart";
import { createPlaceholder, formatApiError, type View, type ViewContext } from "./view";

const RETRY_DELAY_MS = 3000;

interface LiveViewConfig<R extends Route> {
  route: R;
  debounceMs: number;
  /** Returns the request body for `draft`, or null if no request is needed. */
  buildRequest(draft: Draft): RequestBody<R> | null;
  /** Returns the elements to display. If there are none, `emptyMessage` is displayed. */
  renderResponse(responseBody: ResponseBody<R>, draft: Draft): HTMLElement[];
  emptyMessage: string;
  /** Whether a click suspends refreshing until the pointer leaves or the text changes, to allow multiple insertions. */
  freezesOnClick?: boolean;
  onClear?(): void;
}

/**
 * Creates a view of the response from `config.route`. Requests are debounced, serialized, and sent only while it is
 * visible.
 */
export function createLiveView<R extends Route>({ session, signal }: ViewContext, config: LiveViewConfig<R>): View {
  const container = createElement("div");
  let [isVisible, isRequestInFlight] = [false, false];
  let draftId: string | undefined;
  let lastRequestJson: string | undefined;
  let renderedJson: string | undefined;
  let warnings: ChartWarning[] = [];
  let frozenState: { text?: string } | undefined;
  let refreshTimer: ReturnType<typeof setTimeout> | undefined;

  function clearView(message?: string): void {
    renderedJson = frozenState = undefined;
    warnings = [];
    setChildren(container, message && createPlaceholder(message));
    config.onClear?.();
  }

  /** Displays the warnings of the last response in the banner. A hidden view's warnings would become outdated. */
  function publishWarnings(): void {
    if (!signal.aborted) session.setWarnings(config.route, isVisible ? warnings : []);
  }

  function scheduleRefresh(delayMs: number): void {
    clearTimeout(refreshTimer);
    refreshTimer = setTimeout(() => void refreshView(), delayMs);
  }

  async function refreshView(): Promise<void> {
    // These requests are slow enough to delay a completion request.
    await waitForValue(session.isTyping, false);
    const draft = session.draft.value;
    if (!isVisible || isRequestInFlight || signal.aborted || !draft) return;
    if (frozenState && (frozenState.text ??= draft.text) === draft.text) return;
    frozenState = undefined;
    const requestBody = config.buildRequest(draft);
    const requestJson = JSON.stringify(requestBody);
    if (requestJson === lastRequestJson) return;
    lastRequestJson = requestJson;
    if (!requestBody) {
      clearView(config.emptyMessage);
      return publishWarnings();
    }
    isRequestInFlight = true;
    const result = await session.sendRequest(config.route, requestBody);
    isRequestInFlight = false;
    if (signal.aborted) return;
    scheduleRefresh(config.debounceMs); // The draft may have changed during the request.
    if (lastRequestJson !== requestJson) return;
    if (result.ok) showResponse(result.body, draft);
    else clearView(formatApiError(result));
    publishWarnings();
    // The response changes once the server has analyzed the whole record.
    const isProvisional = warnings.some(({ code }) => code === "record_pending");
    if (result.ok ? !isProvisional : result.errorKind === "refused") return;
    lastRequestJson = undefined;
    scheduleRefresh(RETRY_DELAY_MS);
  }

  function showResponse(responseBody: ResponseBody<R>, draft: Draft): void {
    warnings = (responseBody as { warnings?: ChartWarning[] }).warnings ?? [];
    const elements = config.renderResponse(responseBody, draft);
    // Rendering identical content again would reset the scroll position and the keyboard focus.
    const contentJson = JSON.stringify([responseBody, elements.map((element) => element.textContent)]);
    if (contentJson !== renderedJson)
      setChildren(container, ...(elements.length ? elements : [createPlaceholder(config.emptyMessage)]));
    renderedJson = contentJson;
  }

  if (config.freezesOnClick) {
    container.addEventListener("click", () => (frozenState = {}));
    container.addEventListener("mouseleave", () => {
      frozenState = undefined;
      scheduleRefresh(config.debounceMs);
    });
  }

  return {
    element: container,
    update(shouldBeVisible) {
      const draft = session.draft.value;
      const shouldSkipDebounce = !isVisible || draft?.id !== draftId;
      if (!draft || draft.id !== draftId) {
        [draftId, lastRequestJson] = [draft?.id, undefined];
        clearView(draft ? undefined : messages.noField);
      }
      isVisible = shouldBeVisible;
      publishWarnings();
      if (isVisible) scheduleRefresh(shouldSkipDebounce ? 0 : config.debounceMs);
    },
  };
}
