import {
  DEFAULT_PREFERENCES,
  mergeSettings,
  type Preferences,
  type PreferenceStore,
  type SettingsOverrides,
} from "../settings/schema";
import { generateAnonymousId } from "../settings/user-id";
import { ObservableValue } from "../shared/observable";

/** The suffix is the storage format version. */
const STORAGE_KEY = "yibi.preferences.1";

/** A preference store backed by `localStorage`. In increasing precedence: defaults, stored values, `overrides`. */
export class LocalPreferenceStore extends ObservableValue<Preferences> implements PreferenceStore {
  private storedPreferences: Partial<Preferences> = {};

  constructor(private readonly overrides: SettingsOverrides<Preferences>) {
    super(DEFAULT_PREFERENCES);
    this.applyChanges(({ writer }) => ({ writer: writer || generateAnonymousId() }));
  }

  update(changes: Partial<Preferences>): Promise<void> {
    return Promise.resolve(this.applyChanges(() => changes));
  }

  addSavedCharacters(characterCount: number): void {
    this.applyChanges(({ charactersSaved = 0 }) => ({ charactersSaved: charactersSaved + characterCount }));
  }

  private applyChanges(getChanges: (storedPreferences: Partial<Preferences>) => Partial<Preferences>): void {
    try {
      this.storedPreferences = {
        ...this.storedPreferences,
        ...(JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}") as Partial<Preferences>),
      };
    } catch {
      // Storage is blocked or corrupt: use the in-memory preferences.
    }
    this.storedPreferences = { ...this.storedPreferences, ...getChanges(this.storedPreferences) };
    try {
      localStorage.setItem(STORAGE_KEY, JSON.stringify(this.storedPreferences));
    } catch {
      // Storage is blocked or full: the preferences last until the page unloads.
    }
    this.set(mergeSettings(DEFAULT_PREFERENCES, this.storedPreferences, this.overrides));
  }
}
