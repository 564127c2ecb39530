/** Verifies that data stored in format 1 loads without loss. The fixtures were written by Yibi 0.1.0. */

import { afterEach, expect, test, vi } from "vitest";
import chromeStorage from "../../tests/fixtures/format-1/extension/chrome-storage.json";
import localStorageItems from "../../tests/fixtures/format-1/extension/local-storage.json";
import phraseFileContent from "../../tests/fixtures/format-1/extension/yibi-phrases.json";
import type { Editor } from "./editors/editor";
import { getFieldKey } from "./editors/sections";
import { LocalPreferenceStore } from "./embed/preferences";
import { readPhraseFile } from "./panel/phrase-file";
import { loadSettings } from "./settings/extension-storage";
import { DEFAULT_PREFERENCES, isPaused, type Settings } from "./settings/schema";
import { findCurrentProfile, type SiteProfile } from "./settings/site-profile";

const SELECTOR_SITE_ORIGIN = "http://127.0.0.1:46679";
const FHIR_SITE_ORIGIN = "http://localhost:46679";

afterEach(() => void vi.unstubAllGlobals());

test("loadSettings loads every value from format 1 extension storage", async () => {
  const packagedConfig = { sites: [], server: "https://packaged.example", token: "packaged" };
  vi.stubGlobal("fetch", () => Promise.resolve(Response.json(packagedConfig)));
  vi.stubGlobal("chrome", {
    runtime: { getURL: (path: string) => path },
    // Managed storage never resolves, so the stored `lastPolicy` applies.
    storage: { local: { get: () => Promise.resolve(chromeStorage) }, managed: { get: () => new Promise(() => {}) } },
  });
  const fhirProfile: SiteProfile = {
    origin: FHIR_SITE_ORIGIN,
    selectors: {},
    idParameter: "patient",
    fhirBase: "/fhir",
    fhirSystem: "urn:example:inpatient",
  };
  // Typed literals, so that renaming a stored key fails either the type check or the comparison.
  const expectedSettings: Settings = {
    server: "http://127.0.0.1:46481",
    token: "example-token",
    language: "zh",
    writer: "丙医生",
    keys: { ...DEFAULT_PREFERENCES.keys, clause: "Ctrl+Enter", panel: "Alt+P" },
    listSide: "above",
    pausedSites: [FHIR_SITE_ORIGIN],
    pausedFields: [`${SELECTOR_SITE_ORIGIN} 主诉`],
    profiles: [
      {
        origin: SELECTOR_SITE_ORIGIN,
        selectors: {
          id: "#number",
          name: ".banner b",
          sex: ".banner i",
          age: ".banner i",
          allergies: ".allergy",
          observations: "#results tbody tr",
        },
      },
      fhirProfile,
    ],
    panelOpen: false,
    charactersSaved: 7,
  };

  const { settings, managedKeys } = await loadSettings();

  expect(settings).toEqual(expectedSettings);
  expect(managedKeys).toEqual(["keys"]);
  vi.stubGlobal("location", { origin: FHIR_SITE_ORIGIN });
  expect(findCurrentProfile(settings.profiles)).toEqual(fhirProfile);
  expect(isPaused(settings, FHIR_SITE_ORIGIN)).toBe(true);
  vi.stubGlobal("location", { origin: SELECTOR_SITE_ORIGIN });
  const editor = { element: { getAttribute: () => null, id: "complaint" } } as unknown as Editor;
  expect(isPaused(settings, SELECTOR_SITE_ORIGIN, getFieldKey({ editor, labels: ["主诉"] }))).toBe(true);
  expect(isPaused(settings, SELECTOR_SITE_ORIGIN, getFieldKey({ editor, labels: ["现病史"] }))).toBe(false);
});

test("LocalPreferenceStore loads every value from format 1 local storage and writes it back unchanged", () => {
  const storedItems = new Map(Object.entries(localStorageItems));
  vi.stubGlobal("localStorage", {
    getItem: (key: string) => storedItems.get(key) ?? null,
    setItem: (key: string, value: string) => storedItems.set(key, value),
  });

  const preferences = new LocalPreferenceStore({}).value;

  expect(preferences).toEqual({ ...DEFAULT_PREFERENCES, writer: "丙医生", charactersSaved: 7, panelOpen: false });
  expect(Object.fromEntries(storedItems)).toEqual(localStorageItems);
});

test("readPhraseFile loads every phrase from a format 1 phrase file", async () => {
  expect(await readPhraseFile(new Blob([JSON.stringify(phraseFileContent)]))).toEqual([
    { trigger: "cyyz", text: "低盐饮食。\n门诊随访。" },
    { trigger: "twsq", text: "体温〔体温〕℃，神志清楚。" },
  ]);
});
