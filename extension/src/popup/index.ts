/** The toolbar popup: the connection status, and checkboxes that pause the current field or site. */

import { createButton, createElement, setChildren } from "../dom/element";
import { messages as panelMessages } from "../i18n/panel";
import { messages } from "../i18n/settings";
import { createConnectionStatus, updateConnectionStatus } from "../options/connection-status";
import { addStyles, loadSettingsAndSetLanguage } from "../options/page";
import type { PageState, PageStateRequest } from "../session/messages";
import { updateSettings, type LoadedSettings } from "../settings/extension-storage";
import css from "./popup.css";

const STATUS_POLL_INTERVAL_MS = 3000;

async function getPageState(): Promise<PageState | undefined> {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  if (tab?.id === undefined) return undefined;
  // `sendMessage` rejects if the tab has no content script.
  return chrome.tabs
    .sendMessage<PageStateRequest, PageState>(tab.id, { type: "page" }, { frameId: 0 })
    .catch(() => undefined);
}

function createPauseCheckbox(
  { settings, managedKeys }: LoadedSettings,
  settingName: "pausedSites" | "pausedFields",
  entry: string,
  label: string,
) {
  const disabled = managedKeys.includes(settingName);
  const checkbox = createElement("input", {
    type: "checkbox",
    checked: settings[settingName].includes(entry),
    disabled,
  });
  const savePausedState = () =>
    updateSettings((currentSettings) => {
      const otherEntries = currentSettings[settingName].filter((otherEntry) => otherEntry !== entry);
      return { [settingName]: checkbox.checked ? [...otherEntries, entry] : otherEntries };
    });
  checkbox.addEventListener("change", () => void savePausedState());
  return createElement("label", {}, checkbox, label, disabled && createElement("small", {}, messages.locked));
}

async function renderPopup(): Promise<void> {
  const [loadedSettings, pageState] = await Promise.all([loadSettingsAndSetLanguage(), getPageState()]);
  const connectionStatus = createConnectionStatus();
  setInterval(() => void updateConnectionStatus(connectionStatus), STATUS_POLL_INTERVAL_MS);
  setChildren(
    document.body,
    createElement("header", {}, createElement("h1", {}, panelMessages.productName), connectionStatus),
    createElement(
      "main",
      {},
      pageState?.field &&
        createPauseCheckbox(
          loadedSettings,
          "pausedFields",
          pageState.field.key,
          messages.formatPauseField(pageState.field.label),
        ),
      pageState
        ? createPauseCheckbox(loadedSettings, "pausedSites", pageState.origin, messages.pauseSite)
        : createElement("small", {}, messages.unsupportedPage),
    ),
    createElement(
      "footer",
      {},
      createElement("small", {}, panelMessages.formatSavedCount(loadedSettings.settings.charactersSaved)),
      createButton(messages.options, () => chrome.runtime.openOptionsPage(), "action"),
    ),
  );
}

addStyles(css);
void renderPopup();
