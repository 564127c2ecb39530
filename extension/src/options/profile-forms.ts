import { createButton, createElement, createLabeledControl } from "../dom/element";
import { isValidSelector } from "../dom/visibility";
import { profileFieldLabels } from "../i18n/profile";
import { messages } from "../i18n/settings";
import {
  getLocators,
  PROFILE_FIELDS,
  type Locator,
  type ProfileField,
  type SiteProfile,
} from "../settings/site-profile";

type ProfileSettings = { profiles: SiteProfile[] };

/** Creates a site profile form for each origin in `sites` or `initialProfiles`. */
export function createProfileForms(
  sites: string[],
  initialProfiles: SiteProfile[],
  onSave: (computeChanges: (settings: ProfileSettings) => ProfileSettings) => Promise<ProfileSettings>,
): HTMLElement[] {
  const profiles = [...new Set([...sites, ...initialProfiles.map(({ origin }) => origin)])].map(
    (origin): SiteProfile => ({
      origin,
      selectors: {},
      ...initialProfiles.find((profile) => profile.origin === origin),
    }),
  );
  const jsonOutput = createElement("textarea", { readOnly: true, rows: 4, value: JSON.stringify(initialProfiles) });

  /** Applies `edit` to the stored profile of `origin`, which the panel may have changed since this page loaded. */
  async function editProfile(origin: string, edit: (storedProfile: SiteProfile) => unknown): Promise<void> {
    const savedSettings = await onSave(({ profiles: storedProfiles }) => {
      const profile: SiteProfile = {
        origin,
        selectors: {},
        ...storedProfiles.find((other) => other.origin === origin),
      };
      edit(profile);
      const isConfigured = getLocators(profile).length || profile.idParameter || profile.fhirBase || profile.fhirSystem;
      const newProfiles = [
        ...storedProfiles.filter((other) => other.origin !== origin),
        ...(isConfigured ? [profile] : []),
      ];
      return { profiles: JSON.parse(JSON.stringify(newProfiles)) as SiteProfile[] }; // Drops the undefined values.
    });
    jsonOutput.value = JSON.stringify(savedSettings.profiles);
  }

  function createSelectorInput({ origin, selectors }: SiteProfile, field: ProfileField): HTMLElement {
    const input = createElement("input", { value: selectors[field] ?? "", spellcheck: false });
    input.addEventListener("change", () => {
      const selector = input.value.trim();
      input.setCustomValidity(!selector || isValidSelector(selector) ? "" : messages.invalidSelector);
      if (!input.reportValidity()) return;
      void editProfile(origin, (storedProfile) => (storedProfile.selectors[field] = selector || undefined));
    });
    return createLabeledControl(profileFieldLabels[field], input);
  }

  function createOptionInput(profile: SiteProfile, option: "idParameter" | "fhirBase" | "fhirSystem"): HTMLElement {
    const input = createElement("input", { value: profile[option] ?? "", spellcheck: false });
    if (option === "fhirBase") Object.assign(input, { pattern: "/(?!/).*", title: messages.fhirBase });
    input.addEventListener("change", () => {
      if (!input.reportValidity()) return;
      void editProfile(profile.origin, (storedProfile) => (storedProfile[option] = input.value.trim() || undefined));
    });
    return createLabeledControl(messages[option], input);
  }

  function createLocatorRow(profile: SiteProfile, locator: Locator): HTMLElement {
    const { field, frame, selector, label } = locator;
    const removeLocator = () => {
      row.remove();
      return editProfile(profile.origin, (storedProfile) => {
        storedProfile.locators = storedProfile.locators?.filter(
          (other) => JSON.stringify(other) !== JSON.stringify(locator),
        );
      });
    };
    const row = createElement(
      "div",
      { className: "row" },
      createElement("b", {}, profileFieldLabels[field]),
      createElement("small", {}, [frame, selector, label].filter(Boolean).join(" · ")),
      createButton(messages.removeLocator, removeLocator, "action"),
    );
    return row;
  }

  const forms = profiles.map((profile) => {
    const optionInputs = (["idParameter", "fhirBase", "fhirSystem"] as const).map((option) =>
      createOptionInput(profile, option),
    );
    const inputs = createElement(
      "div",
      { className: "columns" },
      ...PROFILE_FIELDS.map((field) => createSelectorInput(profile, field)),
      ...optionInputs,
    );
    return createElement(
      "details",
      { open: profiles.length === 1 },
      createElement("summary", {}, profile.origin),
      ...(profile.locators ?? []).map((locator) => createLocatorRow(profile, locator)),
      inputs,
    );
  });
  return [
    createElement("small", {}, messages.profilesHint),
    ...forms,
    createLabeledControl(messages.profilesJson, jsonOutput),
  ];
}
