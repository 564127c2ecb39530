/** The content script's entry point. It has no access to the token: the worker sends all API requests. */

import { requestViaWorker, sendWorkerMessage } from "../background/client";
import { bufferInputEvents } from "../completion/events";
import { onDomReady } from "../dom/ready";
import { mountPanel } from "../panel";
import { startPatientSources } from "../patient";
import { createTabSession, startChildFrame, type FrameChannel, type HostEnvironment } from "../session/bootstrap";
import { EMBED_STARTED_EVENT, type FrameMessage, type PageState, type PageStateRequest } from "../session/messages";
import { injectPageBridge } from "./inject";
import { WorkerPreferenceStore } from "./preferences";

function addMessageListener(
  listener: (message: FrameMessage | PageStateRequest) => Promise<unknown> | void,
  signal: AbortSignal,
): void {
  chrome.runtime.onMessage.addListener((message: FrameMessage | PageStateRequest, _sender, sendResponse) => {
    const response = signal.aborted ? undefined : listener(message);
    void response?.then(sendResponse);
    return response !== undefined;
  });
}

async function main(): Promise<void> {
  const abortController = new AbortController();
  const { signal } = abortController;
  // Stop if the page loads the embed script.
  window.addEventListener(EMBED_STARTED_EVENT, () => abortController.abort());
  const stopBuffering = bufferInputEvents();
  const preferences = new WorkerPreferenceStore();
  const isOriginAllowed = await preferences.refresh();
  const bufferedEvents = stopBuffering();
  if (!isOriginAllowed || signal.aborted) return;

  const frameChannel: FrameChannel = {
    sendMessage: (message) => sendWorkerMessage({ type: "relay", message }),
    addListener: (listener) =>
      addMessageListener((message) => (message.type === "page" ? undefined : listener(message)), signal),
  };
  const host: HostEnvironment = {
    sendRequest: requestViaWorker,
    preferences,
    signal,
    frameChannel,
    installPageBridge: injectPageBridge,
    bufferedEvents,
  };
  if (window !== top) return startChildFrame(host, frameChannel);

  const session = createTabSession(host);
  addMessageListener((message) => {
    if (message.type !== "page") return;
    const draft = session.draft.value;
    return Promise.resolve<PageState>({
      origin: location.origin,
      field: draft && { key: draft.key, label: draft.label },
    });
  }, signal);
  onDomReady(() => {
    if (signal.aborted) return;
    startPatientSources(session);
    mountPanel(session);
  });
}

// A same-origin frame is handled by its parent, so that the popup is not clipped at the frame's edge.
if (!window.frameElement) void main();
