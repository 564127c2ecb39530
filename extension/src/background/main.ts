/**
 * The background worker, which alone sends the token. It can be stopped at any time, so its globals are only caches.
 */

import { sendApiRequest } from "../api/client";
import type { ApiErrorKind, RequestBody, Route } from "../api/types";
import { defineMessages, setLanguage } from "../i18n";
import { loadSettings, saveSettings, type LoadedSettings } from "../settings/extension-storage";
import { DEFAULT_PREFERENCES, type Preferences } from "../settings/schema";
import { generateAnonymousId } from "../settings/user-id";
import type { WorkerMessage } from "./messages";

const messages = defineMessages({
  ready: ["医笔", "Yibi"],
  unreachable: ["医笔：连不上服务器", "Yibi: the server is unreachable"],
  unauthorized: ["医笔：令牌不对", "Yibi: the token is invalid"],
});

let cachedSettings: Promise<LoadedSettings> | undefined;
let badgeState: string | undefined;
/** Serializes updates of `charactersSaved` from multiple tabs. */
let counterUpdateQueue = Promise.resolve();

async function initializeSettings(): Promise<LoadedSettings> {
  const loadedSettings = await loadSettings();
  setLanguage(loadedSettings.settings.language);
  if (!loadedSettings.settings.writer)
    await saveSettings({ writer: (loadedSettings.settings.writer = generateAnonymousId()) });
  return loadedSettings;
}

/** Returns `settings` without `server` and `token`, which content scripts must not read or write. */
function pickPreferences(settings: Partial<Preferences>): Partial<Preferences> {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => key in DEFAULT_PREFERENCES));
}

/**
 * Shows a warning badge for a connection or token error. Only the toolbar popup reports success, from a new request.
 */
function updateBadge(errorKind?: ApiErrorKind): void {
  const state = errorKind === "unreachable" || errorKind === "unauthorized" ? errorKind : "ready";
  if (state === badgeState) return;
  badgeState = state;
  void chrome.action.setBadgeBackgroundColor({ color: "#b45309" });
  void chrome.action.setBadgeText({ text: state === "ready" ? "" : "!" });
  void chrome.action.setTitle({ title: messages[state] });
}

async function handleMessage(message: WorkerMessage, sender: chrome.runtime.MessageSender): Promise<unknown> {
  // A page may receive a storage change event before the worker does, so its request bypasses the cache.
  const reloadedSettings = message.type === "preferences" ? initializeSettings() : undefined;
  cachedSettings ??= reloadedSettings ?? initializeSettings();
  const { settings, sites } = await (reloadedSettings ?? cachedSettings);
  // Firefox match patterns cannot specify a port, so the manifest alone would allow a site's other ports.
  if (![location.origin, ...sites].includes(sender.origin ?? "")) return null;

  switch (message.type) {
    case "ask": {
      const result = await sendApiRequest(settings, message.route, message.question as RequestBody<Route>);
      // /v1/health succeeds without a token, which must not clear the warning.
      if (!result.ok || message.route !== "health" || settings.token)
        updateBadge(result.ok ? undefined : result.errorKind);
      return result;
    }
    case "preferences":
      return pickPreferences(settings);
    case "update":
      await saveSettings(pickPreferences(message.changes));
      return null;
    case "count":
      return (counterUpdateQueue = counterUpdateQueue.then(async () => {
        const { charactersSaved = 0 } = await chrome.storage.local.get<Partial<Preferences>>("charactersSaved");
        await saveSettings({ charactersSaved: charactersSaved + message.characterCount });
      }));
    case "relay":
      return sender.tab?.id === undefined ? null : chrome.tabs.sendMessage(sender.tab.id, message.message);
  }
}

// `charactersSaved` changes on each acceptance, just before the next request, so it does not invalidate the cache.
chrome.storage.onChanged.addListener((changes) => {
  if (Object.keys(changes).some((key) => key !== "charactersSaved")) cachedSettings = undefined;
});
chrome.runtime.onMessage.addListener((message: WorkerMessage, sender, sendResponse) => {
  handleMessage(message, sender).then(sendResponse, () => sendResponse(null));
  return true;
});
