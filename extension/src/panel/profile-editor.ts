/** Shows what a proposed or saved profile reads from the page, and corrects it with the element picker. */

import type { Observation } from "../api/types";
import { createButton, createElement, setChildren } from "../dom/element";
import type { Rect } from "../dom/geometry";
import { messages } from "../i18n/panel";
import { profileFieldLabels } from "../i18n/profile";
import { pickElement } from "../patient/element-picker";
import { PageReader } from "../patient/page-reader";
import { createPickedLocator } from "../patient/picked-locator";
import { deduplicateLocators, proposeLocators } from "../patient/profile-proposal";
import type { TabSession } from "../session/tab-session";
import {
  findCurrentProfile,
  getLocators,
  isListField,
  PROFILE_FIELDS,
  type Locator,
  type ProfileField,
  type SiteProfile,
} from "../settings/site-profile";
import type { PatientChart } from "../shared/patient-chart";
import { setElementRect } from "./layout";
import { createWarningList } from "./warnings";

const NOTE_PREVIEW_LENGTH = 40;
const FLAG_SYMBOLS = { high: "↑", low: "↓", abnormal: "!" };

export function createProfileEditor(session: TabSession, onClose: () => void): HTMLElement {
  const { origin } = location;
  const getSavedProfile = () => findCurrentProfile(session.preferences.value.profiles);
  const profile: SiteProfile = { origin, ...getSavedProfile(), selectors: { ...getSavedProfile()?.selectors } };
  const outline = createElement("div", { className: "outline", hidden: true });
  const hint = createElement("p", { className: "notice" });
  const rows = createElement("div");
  const notice = createElement("p", { className: "notice", role: "status" });
  let pickerController = new AbortController();

  const getFieldLocators = (field: ProfileField) => getLocators(profile).filter((locator) => locator.field === field);
  const hasIdSource = () => Boolean(profile.idParameter || getFieldLocators("id").length);

  function addLocators(locators: Locator[]): void {
    profile.locators = deduplicateLocators([...(profile.locators ?? []), ...locators]);
  }

  function clearField(field: ProfileField): void {
    delete profile.selectors[field];
    profile.locators = profile.locators?.filter((locator) => locator.field !== field);
  }

  /** Adds the proposed locators for the unset fields, and for the lists that are on this page only. */
  function applyProposal(): void {
    const proposal = proposeLocators(getFieldLocators("id")[0]);
    const isNeeded = ({ field }: Locator) =>
      field === "id" ? !hasIdSource() : isListField(field) || !getFieldLocators(field).length;
    addLocators(proposal.filter(isNeeded));
    setChildren(hint, hasIdSource() ? messages.proposalHint : messages.noProposal);
    renderRows();
  }

  function showOutline(rect: Rect): void {
    outline.hidden = false;
    setElementRect(outline, rect);
  }

  async function pickLocator(field: ProfileField, shouldReplace: boolean): Promise<void> {
    pickerController.abort();
    const { signal } = (pickerController = new AbortController());
    renderRows(field);
    const element = await pickElement(showOutline, signal);
    outline.hidden = true;
    if (signal.aborted) return;
    const isFirstId = field === "id" && !getLocators(profile).length;
    if (element && shouldReplace) clearField(field);
    if (element) addLocators([createPickedLocator(field, element)]);
    if (element && isFirstId) applyProposal();
    else renderRows();
  }

  function createRow(field: ProfileField, chart: PatientChart | null, isPicking: boolean): HTMLElement {
    const isSet = getFieldLocators(field).length > 0;
    const values = chart ? formatFieldValues(chart, field) : [];
    const createFieldButton = (label: string, onClick: () => unknown, className?: string) =>
      Object.assign(createButton(label, onClick, className), {
        ariaLabel: `${label} ${profileFieldLabels[field]}`,
        disabled: field !== "id" && !chart,
      });
    const summary = isPicking
      ? createElement("small", { className: "old" }, messages.pickerHint)
      : values.length === 1 && field !== "observations"
        ? createElement("span", {}, values[0])
        : createElement(
            "small",
            {},
            values.length ? messages.formatItemCount(values.length) : isSet && messages.noValueFound,
          );
    const buttons = createElement(
      "div",
      {},
      isSet && createFieldButton(messages.clear, () => (clearField(field), renderRows())),
      isSet && isListField(field) && createFieldButton(messages.addSelector, () => pickLocator(field, false)),
      createFieldButton(messages.pick, () => pickLocator(field, true), "action"),
    );
    const isListed = values.length > (field === "observations" ? 0 : 1);
    return createElement(
      "div",
      { className: "part" },
      createElement("b", {}, profileFieldLabels[field]),
      summary,
      buttons,
      isListed && createElement("ul", { tabIndex: 0 }, ...values.map((value) => createElement("li", {}, value))),
      createWarningList(
        chart?.warnings?.filter((warning) => warning.field === field && warning.code !== "field_missing") ?? [],
      ),
    );
  }

  function renderRows(activeField?: ProfileField): void {
    const chart = new PageReader(profile).readChart();
    setChildren(rows, ...PROFILE_FIELDS.map((field) => createRow(field, chart, field === activeField)));
  }

  function closeEditor(): void {
    pickerController.abort();
    onClose();
  }

  async function saveProfile(): Promise<void> {
    const otherProfiles = session.preferences.value.profiles.filter((savedProfile) => savedProfile.origin !== origin);
    await session.preferences.update({ profiles: hasIdSource() ? [...otherProfiles, profile] : otherProfiles });
    const savedLocators = getLocators(getSavedProfile() ?? { origin, selectors: {} });
    const expectedLocators = hasIdSource() ? getLocators(profile) : [];
    const unionCount = deduplicateLocators([...savedLocators, ...expectedLocators]).length;
    if ([savedLocators, expectedLocators].every((locators) => deduplicateLocators(locators).length === unionCount))
      closeEditor();
    else setChildren(notice, messages.profileLocked);
  }

  session.signal.addEventListener("abort", () => pickerController.abort());
  if (getSavedProfile()) renderRows();
  else applyProposal();
  const actions = createElement(
    "div",
    { className: "row profile-actions" },
    createButton(messages.save, saveProfile, "primary"),
    createButton(messages.cancel, closeEditor, "action"),
    createButton(messages.proposeFields, applyProposal, "action"),
  );
  const pickerHelp = createElement("small", {}, messages.profileEditorHint);
  return createElement("div", { className: "body" }, hint, rows, pickerHelp, notice, actions, outline);
}

function formatObservation({ name, value, unit, flag, reference_range: range, time }: Observation): string {
  return [name, value + (unit ?? ""), flag && FLAG_SYMBOLS[flag], range && `(${range})`, time]
    .filter(Boolean)
    .join(" ");
}

/** Formats the values of `field` in `chart`, so that the user can compare them with the page. */
function formatFieldValues(chart: PatientChart, field: ProfileField): string[] {
  const { sex, observations = [], notes = [] } = chart.patient;
  const valuesByField = {
    ...chart,
    ...chart.patient,
    sex: sex && messages[sex],
    observations: observations.map(formatObservation),
    notes: notes.map((note) => note.text.slice(0, NOTE_PREVIEW_LENGTH)),
  };
  return [valuesByField[field] ?? []].flat().map(String);
}
