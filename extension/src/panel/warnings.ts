import { createElement } from "../dom/element";
import { profileFieldLabels } from "../i18n/profile";
import { warningMessages } from "../i18n/warnings";
import type { ProfileField } from "../settings/site-profile";
import type { ChartWarning } from "../shared/patient-chart";

/** Creates a list with one item per distinct message in `warnings`, or returns null if there are none. */
export function createWarningList(warnings: ChartWarning[]): HTMLElement | null {
  const fieldLabelsByText = new Map<string, Set<string>>();
  for (const { code, field } of warnings) {
    const text = warningMessages[code] ?? warningMessages.unknown!;
    const fieldLabels = fieldLabelsByText.get(text) ?? new Set();
    if (field) fieldLabels.add(profileFieldLabels[field as ProfileField]);
    fieldLabelsByText.set(text, fieldLabels);
  }
  const items = [...fieldLabelsByText].map(([text, fieldLabels]) =>
    createElement("li", {}, text + [...fieldLabels].join("、")),
  );
  return items.length ? createElement("ul", { className: "warnings" }, ...items) : null;
}
