/** Settings storage for the worker and extension pages. Content scripts read settings through the worker. */

import { DEFAULT_PREFERENCES, mergeSettings, type Settings } from "./schema";

/** The config.json written by `yibi extension`. It is not accessible to web pages. */
interface PackagedConfig extends Partial<Settings> {
  sites: string[];
}

export interface LoadedSettings {
  settings: Settings;
  /** The settings that are set by enterprise policy and are read-only for the user. */
  managedKeys: (keyof Settings)[];
  /** The origins on which the extension runs. */
  sites: string[];
}

type StoredSettings = Partial<Settings> & { lastPolicy?: Partial<Settings> };

/** For several seconds after startup, Chrome blocks reads of managed storage, even if no policy exists. */
const POLICY_TIMEOUT_MS = 100;

/**
 * Returns the managed policy, or `cachedPolicy` on timeout if `hasToken`. Caching a changed policy fires
 * `storage.onChanged`, which reloads the settings in every context.
 */
function loadPolicy(cachedPolicy: Partial<Settings>, hasToken: boolean): Promise<Partial<Settings>> {
  // Firefox rejects the promise if no policy exists.
  const policyPromise = chrome.storage.managed.get<Partial<Settings>>(null).catch(() => ({}));
  void policyPromise.then(async (lastPolicy) => {
    if (JSON.stringify(lastPolicy) !== JSON.stringify(cachedPolicy))
      await chrome.storage.local.set<StoredSettings>({ lastPolicy });
  });
  if (!hasToken) return policyPromise;
  return Promise.race([
    policyPromise,
    new Promise<typeof cachedPolicy>((resolve) => setTimeout(resolve, POLICY_TIMEOUT_MS, cachedPolicy)),
  ]);
}

/** Loads the settings. In increasing precedence: defaults, config.json, the user's stored settings, policy. */
export async function loadSettings(): Promise<LoadedSettings> {
  const [{ sites, ...packagedSettings }, { lastPolicy = {}, ...storedSettings }] = await Promise.all([
    fetch(chrome.runtime.getURL("config.json")).then((response) => response.json() as Promise<PackagedConfig>),
    chrome.storage.local.get<StoredSettings>(null),
  ]);
  const policy = await loadPolicy(
    lastPolicy,
    Boolean(lastPolicy.token || storedSettings.token || packagedSettings.token),
  );
  // An empty token input means that the packaged token applies.
  if (!storedSettings.token) delete storedSettings.token;
  const settings = mergeSettings<Settings>(
    { ...DEFAULT_PREFERENCES, server: "", token: "" },
    packagedSettings,
    storedSettings,
    policy,
  );
  return { settings, managedKeys: Object.keys(policy) as (keyof Settings)[], sites };
}

export function saveSettings(changes: Partial<Settings>): Promise<void> {
  return chrome.storage.local.set(changes);
}

/**
 * Saves the changes that `computeChanges` derives from the current settings, and returns them. Another page may have
 * changed the settings since this one loaded them.
 */
export function updateSettings<Changes extends Partial<Settings>>(
  computeChanges: (settings: Settings) => Changes,
): Promise<Changes> {
  return navigator.locks.request("settings", async () => {
    const changes = computeChanges((await loadSettings()).settings);
    await saveSettings(changes);
    return changes;
  });
}
