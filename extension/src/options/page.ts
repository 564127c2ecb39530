/** Page setup shared by the options page and the toolbar popup. */

import { createElement } from "../dom/element";
import { getLanguageTag, setLanguage } from "../i18n";
import { loadSettings, type LoadedSettings } from "../settings/extension-storage";
import controlsCss from "../shared/controls.css";

export function addStyles(css: string): void {
  document.head.append(createElement("style", {}, controlsCss + css));
}

export async function loadSettingsAndSetLanguage(): Promise<LoadedSettings> {
  const loadedSettings = await loadSettings();
  setLanguage(loadedSettings.settings.language);
  document.documentElement.lang = getLanguageTag();
  return loadedSettings;
}
