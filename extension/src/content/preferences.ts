import { sendWorkerMessage } from "../background/client";
import { DEFAULT_PREFERENCES, type Preferences, type PreferenceStore } from "../settings/schema";
import { ObservableValue } from "../shared/observable";

/** A preference store backed by the background worker. */
export class WorkerPreferenceStore extends ObservableValue<Preferences> implements PreferenceStore {
  private refreshQueue = Promise.resolve(false);

  constructor() {
    super(DEFAULT_PREFERENCES);
    chrome.storage.onChanged.addListener(() => void this.refresh());
  }

  async update(changes: Partial<Preferences>): Promise<void> {
    await sendWorkerMessage({ type: "update", changes });
    await this.refresh();
  }

  addSavedCharacters(characterCount: number): void {
    void sendWorkerMessage({ type: "count", characterCount });
  }

  /**
   * Reloads the preferences. Resolves to false if the worker does not allow this origin. Requests are serialized, so a
   * stale response never overwrites a newer one.
   */
  refresh(): Promise<boolean> {
    return (this.refreshQueue = this.refreshQueue.then(async () => {
      const preferences = await sendWorkerMessage<Preferences>({ type: "preferences" });
      if (preferences) this.set(preferences);
      return preferences !== undefined;
    }));
  }
}
