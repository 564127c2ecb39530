/** The options page. Changes are saved immediately, and settings managed by policy are disabled. */

import { createButton, createElement, createLabeledControl, setChildren } from "../dom/element";
import { messages as panelMessages } from "../i18n/panel";
import { messages } from "../i18n/settings";
import { updateSettings, type LoadedSettings } from "../settings/extension-storage";
import type { Settings } from "../settings/schema";
import { getDisplayName } from "../settings/user-id";
import { createConnectionStatus, updateConnectionStatus } from "./connection-status";
import { createKeyEditor } from "./key-editor";
import css from "./options.css";
import { addStyles, loadSettingsAndSetLanguage } from "./page";
import { createProfileForms } from "./profile-forms";

const statusElement = createElement("p", { id: "status", role: "status" });

async function saveAndNotify<Changes extends Partial<Settings>>(
  computeChanges: (settings: Settings) => Changes,
): Promise<Changes> {
  const changes = await updateSettings(computeChanges);
  setChildren(statusElement, messages.saved);
  setTimeout(() => setChildren(statusElement), 1500);
  return changes;
}

function createSection(title: string, isLocked: boolean, ...children: HTMLElement[]): HTMLElement {
  const heading = createElement("h2", {}, title, isLocked && createElement("small", {}, messages.locked));
  return createElement("section", {}, heading, createElement("fieldset", { disabled: isLocked }, ...children));
}

function createSettingField(
  { settings, managedKeys }: LoadedSettings,
  settingName: "language" | "listSide" | "writer" | "server" | "token",
  label: string,
  control: HTMLInputElement | HTMLSelectElement,
  onSaved?: () => Promise<void>,
): HTMLElement {
  control.value = settingName === "writer" ? getDisplayName(settings.writer) : settings[settingName];
  control.disabled = managedKeys.includes(settingName);
  control.addEventListener("change", () => {
    if (control.reportValidity()) void saveAndNotify(() => ({ [settingName]: control.value.trim() })).then(onSaved);
  });
  return createLabeledControl(control.disabled ? `${label} · ${messages.locked}` : label, control);
}

function createPausedRows({ settings, managedKeys }: LoadedSettings): HTMLElement[] {
  return (["pausedSites", "pausedFields"] as const).flatMap((settingName) =>
    settings[settingName].map((entry) => {
      const removeEntry = (currentSettings: Settings) => ({
        [settingName]: currentSettings[settingName].filter((otherEntry) => otherEntry !== entry),
      });
      const resumeButton = createButton(messages.resume, () => saveAndNotify(removeEntry).then(renderPage), "action");
      return createElement(
        "div",
        { className: "line" },
        entry,
        managedKeys.includes(settingName) ? createElement("small", {}, messages.locked) : resumeButton,
      );
    }),
  );
}

async function renderPage(): Promise<void> {
  const loadedSettings = await loadSettingsAndSetLanguage();
  const { settings, managedKeys, sites } = loadedSettings;
  const createColumns = (...fields: HTMLElement[]) => createElement("div", { className: "columns" }, ...fields);
  const languageSelect = createElement(
    "select",
    {},
    new Option(messages.automatic, "auto"),
    new Option("中文", "zh"),
    new Option("English", "en"),
  );
  const sideSelect = createElement(
    "select",
    {},
    new Option(messages.below, "below"),
    new Option(messages.above, "above"),
  );
  const connectionStatus = createConnectionStatus();
  const refreshStatus = () => updateConnectionStatus(connectionStatus);
  const pausedRows = createPausedRows(loadedSettings);
  document.title = messages.title;
  setChildren(
    document.body,
    createElement("h1", {}, messages.title),
    createSection(
      messages.general,
      false,
      createColumns(
        createSettingField(loadedSettings, "language", messages.language, languageSelect, renderPage),
        createSettingField(loadedSettings, "listSide", messages.listSide, sideSelect),
        createSettingField(
          loadedSettings,
          "writer",
          panelMessages.userIdLabel,
          createElement("input", { maxLength: 40 }),
        ),
      ),
    ),
    createSection(
      messages.keys,
      managedKeys.includes("keys"),
      ...createKeyEditor(
        settings.keys,
        (changedKeys) => void saveAndNotify(({ keys }) => ({ keys: { ...keys, ...changedKeys } })),
      ),
    ),
    pausedRows.length > 0 && createSection(messages.pausedEntries, false, ...pausedRows),
    createSection(
      messages.connection,
      false,
      connectionStatus,
      createColumns(
        createSettingField(
          loadedSettings,
          "server",
          messages.server,
          createElement("input", { type: "url", pattern: "https?://.+", required: true }),
          refreshStatus,
        ),
        createSettingField(
          loadedSettings,
          "token",
          messages.token,
          createElement("input", { type: "password", autocomplete: "off" }),
          refreshStatus,
        ),
      ),
    ),
    createSection(
      messages.profiles,
      managedKeys.includes("profiles"),
      ...createProfileForms(sites, settings.profiles, saveAndNotify),
    ),
    statusElement,
  );
}

addStyles(css);
void renderPage();
