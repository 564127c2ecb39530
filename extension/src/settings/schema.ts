/** Setting types and defaults. They are persisted by extension-storage.ts and embed/preferences.ts. */

import type { Observable } from "../shared/observable";
import type { SiteProfile } from "./site-profile";

/** Shortcuts in the notation of `formatShortcut`, such as "Ctrl+ArrowRight". An empty string disables a binding. */
export interface KeyBindings {
  accept: string;
  clause: string;
  next: string;
  previous: string;
  dismiss: string;
  nextSlot: string;
  previousSlot: string;
  panel: string;
}

/** The settings that content scripts and the embed script may read. */
export interface Preferences {
  language: "auto" | "zh" | "en";
  /** The id of the user whose personal phrases are used. */
  writer: string;
  keys: KeyBindings;
  /** The popup's side of the caret. Use "above" if the IME window stays open below the caret after a commit. */
  listSide: "below" | "above";
  /** The origins of the paused sites. */
  pausedSites: string[];
  /** The `Draft.key` of each paused field. */
  pausedFields: string[];
  profiles: SiteProfile[];
  panelOpen: boolean;
  charactersSaved: number;
}

export interface Settings extends Preferences {
  server: string;
  token: string;
}

export const DEFAULT_PREFERENCES: Preferences = {
  language: "auto",
  writer: "",
  keys: {
    accept: "Tab",
    clause: "Ctrl+ArrowRight",
    next: "ArrowDown",
    previous: "ArrowUp",
    dismiss: "Escape",
    nextSlot: "Tab",
    previousSlot: "Shift+Tab",
    panel: "Alt+Y",
  },
  listSide: "below",
  pausedSites: [],
  pausedFields: [],
  profiles: [],
  panelOpen: true,
  charactersSaved: 0,
};

/** Returns whether `siteOrigin` (the top frame's origin) or `fieldKey` (a `Draft.key`) is paused. */
export function isPaused({ pausedSites, pausedFields }: Preferences, siteOrigin: string, fieldKey = ""): boolean {
  return pausedSites.includes(siteOrigin) || pausedFields.includes(fieldKey);
}

export type SettingsOverrides<T extends Preferences> = Partial<Omit<T, "keys">> & { keys?: Partial<KeyBindings> };

/** Applies `overrides` to `defaults` in order. `keys` is merged by binding instead of being replaced. */
export function mergeSettings<T extends Preferences>(defaults: T, ...overrides: SettingsOverrides<T>[]): T {
  return overrides.reduce<T>(
    (merged, override) => ({ ...merged, ...override, keys: { ...merged.keys, ...override.keys } }),
    defaults,
  );
}

export interface PreferenceStore extends Observable<Preferences> {
  update(changes: Partial<Preferences>): Promise<void>;
  /** Adds `characterCount` to `charactersSaved`. */
  addSavedCharacters(characterCount: number): void;
}
