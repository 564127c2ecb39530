import { createElement } from "../dom/element";
import { messages } from "../i18n/panel";
import type { ChartWarning, PatientChart } from "../shared/patient-chart";
import { createWarningList } from "./warnings";

/** Creates the banner elements: the patient in `chart`, followed by the chart's warnings and `responseWarnings`. */
export function createBanner(
  chart: PatientChart | null,
  responseWarnings: ChartWarning[],
  proposalButton?: HTMLElement,
): HTMLElement[] {
  const elements = chart
    ? [createHeading(chart), createAllergyLine(chart)]
    : [
        createElement("h2", { className: "nobody" }, messages.noPatient),
        proposalButton ?? createElement("small", {}, messages.noValues),
      ];
  const warningList = createWarningList([...(chart?.warnings ?? []), ...responseWarnings]);
  return warningList ? [...elements, warningList] : elements;
}

function createHeading({ id, name, patient }: PatientChart): HTMLElement {
  const age = String(patient.age ?? "");
  const details = [
    patient.sex && messages[patient.sex],
    /^[\d.]+$/.test(age) ? messages.formatAge(age) : age,
    name && id,
  ];
  return createElement("h2", {}, name ?? id, " ", createElement("small", {}, details.filter(Boolean).join(" · ")));
}

function createAllergyLine({ patient: { allergies }, areAllergiesUnread }: PatientChart): HTMLElement {
  if (allergies?.length) {
    const text = messages.formatAllergies(allergies.join("、"));
    return createElement("small", { className: "allergy", title: text }, text);
  }
  return allergies && !areAllergiesUnread
    ? createElement("small", {}, messages.noAllergyRecords)
    : createElement("small", { className: "old" }, messages.allergiesUnread);
}
