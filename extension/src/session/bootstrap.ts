/** Initializes Yibi in a frame. The extension and the embed script differ only in their `HostEnvironment`. */

import type { Transport } from "../api/types";
import type { Draft } from "../completion/draft";
import { FrameController } from "../completion/frame-controller";
import { buildNoteContext } from "../completion/note-context";
import { getFieldRect } from "../dom/geometry";
import { getFocusPath } from "../dom/traversal";
import { setLanguage } from "../i18n";
import { isPaused, type PreferenceStore } from "../settings/schema";
import { resolveUserId } from "../settings/user-id";
import { ObservableValue } from "../shared/observable";
import type { ChartWarning, PatientChart } from "../shared/patient-chart";
import type { FrameMessage } from "./messages";
import type { TabSession } from "./tab-session";

/** A message channel between the cross-origin frames of a tab, which page scripts cannot observe. */
export interface FrameChannel {
  /** Broadcasts `message` and resolves to the response of the frame that handled it. */
  sendMessage(message: FrameMessage): Promise<unknown>;
  addListener(listener: (message: FrameMessage) => Promise<unknown> | void): void;
}

export interface HostEnvironment {
  sendRequest: Transport;
  preferences: PreferenceStore;
  signal: AbortSignal;
  frameChannel?: FrameChannel;
  /** Runs editors/canvas/bridge.ts in the page's script context. Called once per document with a canvas editor. */
  installPageBridge: (ownerDocument: Document) => void | Promise<void>;
  /** Input events that occurred before initialization. */
  bufferedEvents?: Event[];
}

function createFrameController({
  sendRequest,
  preferences,
  signal,
  installPageBridge,
  bufferedEvents,
}: HostEnvironment) {
  const chart = new ObservableValue<PatientChart | null>(null);
  const siteOrigin = new ObservableValue(location.origin);
  preferences.subscribe(({ language }) => setLanguage(language), signal);
  return {
    chart,
    siteOrigin,
    controller: new FrameController(
      { sendRequest, preferences, chart },
      { siteOrigin, installPageBridge, bufferedEvents },
      signal,
    ),
  };
}

/**
 * Starts completion in a cross-origin frame. The popup is rendered locally; the top frame owns the chart and the panel.
 */
export function startChildFrame(host: HostEnvironment, frameChannel: FrameChannel): void {
  const { chart, siteOrigin, controller } = createFrameController(host);
  frameChannel.addListener((message) => {
    if (message.type === "chart") {
      siteOrigin.set(message.siteOrigin);
      chart.set(message.chart);
    } else if ("draftId" in message && message.draftId === controller.draft.value?.id) {
      if (message.type === "insert") return controller.insertText(message.draftId, message.suggestion);
      controller.selectSpan(message.draftId, message.span);
    }
  });
  void frameChannel.sendMessage({ type: "hello" });
  controller.draft.subscribe((draft) => {
    if (draft)
      void frameChannel.sendMessage({ type: "draft", draft, chartId: chart.value?.id, hasFocus: document.hasFocus() });
  }, host.signal);
}

/** Starts completion in the top frame and returns the tab's session. */
export function createTabSession(host: HostEnvironment): TabSession {
  const { sendRequest, preferences, signal, frameChannel } = host;
  const { chart, siteOrigin, controller } = createFrameController(host);
  const draft = new ObservableValue<Draft | null>(null);
  const isSessionPaused = new ObservableValue(false);
  const responseWarnings = new ObservableValue<Record<string, ChartWarning[]>>({});
  let isDraftInChildFrame = false;

  let hasChildFrames = false;
  const broadcastChart = () =>
    hasChildFrames &&
    void frameChannel?.sendMessage({ type: "chart", chart: chart.value, siteOrigin: siteOrigin.value });
  let chartId: string | undefined;
  chart.subscribe((newChart) => {
    if (chartId !== undefined && newChart?.id !== chartId) draft.set(null);
    if (newChart?.id !== chartId) responseWarnings.set({});
    chartId = newChart?.id;
    broadcastChart();
  }, signal);

  controller.draft.subscribe((localDraft) => {
    // After the focus moves to another frame, the local field still publishes its draft on scroll.
    if (isDraftInChildFrame && !controller.isFieldFocused()) return;
    isDraftInChildFrame = false;
    draft.set(localDraft);
  }, signal);

  frameChannel?.addListener((message) => {
    if (message.type !== "hello" && message.type !== "draft") return;
    const isNewFrame = message.type === "hello" || !hasChildFrames;
    hasChildFrames = true;
    if (isNewFrame) broadcastChart();
    if (message.type !== "draft" || message.chartId !== chartId) return;
    const frameElement = getFocusPath().at(-1) as HTMLElement | undefined;
    if (message.hasFocus && frameElement) {
      isDraftInChildFrame = true;
      draft.set({ ...message.draft, rect: getFieldRect(frameElement) });
    } else if (message.draft.id === draft.value?.id) draft.set({ ...message.draft, rect: draft.value.rect });
  });

  const updatePausedState = () => isSessionPaused.set(isPaused(preferences.value, siteOrigin.value, draft.value?.key));
  preferences.subscribe(updatePausedState, signal);
  draft.subscribe(updatePausedState, signal);

  return {
    sendRequest,
    isTyping: controller.isTyping,
    lastKeyEvent: controller.lastKeyEvent,
    preferences,
    chart,
    draft,
    isPaused: isSessionPaused,
    responseWarnings,
    signal,
    getContext: () => buildNoteContext(chart.value, draft.value?.section),
    getUserId: () => resolveUserId(chart.value, preferences.value),
    setWarnings(source, warnings) {
      if (JSON.stringify(warnings) !== JSON.stringify(responseWarnings.value[source] ?? []))
        responseWarnings.set({ ...responseWarnings.value, [source]: warnings });
    },
    async insertText(suggestion) {
      if (!draft.value) return false;
      const draftId = draft.value.id;
      return isDraftInChildFrame
        ? (await frameChannel?.sendMessage({ type: "insert", draftId, suggestion })) === true
        : controller.insertText(draftId, suggestion);
    },
    selectSpan(span) {
      if (!draft.value) return;
      if (isDraftInChildFrame) void frameChannel?.sendMessage({ type: "select", draftId: draft.value.id, span });
      else controller.selectSpan(draft.value.id, span);
    },
  };
}
