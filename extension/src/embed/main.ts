/** The embed script's entry point. Exposes completion and the panel to an EHR page as the global `Yibi`. */

import { sendApiRequest, type ServerConfig } from "../api/client";
import type { Transport } from "../api/types";
import { onDomReady } from "../dom/ready";
import { registerPageBridge } from "../editors/page-bridge";
import { mountPanel } from "../panel";
import { startPatientSources } from "../patient";
import { createTabSession } from "../session/bootstrap";
import { EMBED_STARTED_EVENT } from "../session/messages";
import type { Preferences, SettingsOverrides } from "../settings/schema";
import type { PatientChart } from "../shared/patient-chart";
import { LocalPreferenceStore } from "./preferences";

export interface EmbedOptions extends Partial<ServerConfig>, SettingsOverrides<Preferences> {
  /** Set to false to enable completion without the panel. */
  panel?: boolean;
}

export interface EmbedInstance {
  /** Sets the current patient. Pass null as soon as the page leaves a patient. */
  setPatient(chart: PatientChart | null): void;
  stop(): void;
}

const scriptUrl = (document.currentScript as HTMLScriptElement | null)?.src;
let activeController: AbortController | undefined;

/** Starts Yibi and stops any previous instance. `server` defaults to the server that served this script. */
export function start({ server, token, panel = true, ...overrides }: EmbedOptions = {}): EmbedInstance {
  activeController?.abort();
  const abortController = (activeController = new AbortController());
  const { signal } = abortController;
  window.dispatchEvent(new Event(EMBED_STARTED_EVENT));

  const serverConfig = { server: server ?? new URL("..", scriptUrl || location.origin).href, token };
  const sendRequest: Transport = (route, requestBody) => sendApiRequest(serverConfig, route, requestBody);
  const installPageBridge = (ownerDocument: Document) => registerPageBridge(ownerDocument.defaultView!, signal);
  const session = createTabSession({
    sendRequest,
    preferences: new LocalPreferenceStore(overrides),
    signal,
    installPageBridge,
  });
  onDomReady(() => {
    if (signal.aborted) return;
    startPatientSources(session);
    if (panel) mountPanel(session);
  });

  return {
    setPatient(chart) {
      // Patient changes are detected by `id`.
      if (chart && !chart.id) {
        session.chart.set(null);
        throw new TypeError("Yibi: setPatient requires { id, patient } with a non-empty id, or null.");
      }
      session.chart.set(chart && structuredClone(chart));
    },
    stop: () => abortController.abort(),
  };
}
