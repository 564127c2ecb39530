/** Appends the text of the form's other fields to the chart's notes, regardless of the chart's source. */

import type { PriorNote } from "../api/types";
import type { Draft } from "../completion/draft";
import { getFocusPath, getVisibleDocuments, isVisible } from "../dom/traversal";
import { detectField } from "../editors";
import { EDITABLE_SELECTOR } from "../editors/labels";
import { getFieldKey, getSectionFromLabels } from "../editors/sections";
import { DomTextMap } from "../editors/text-map";
import type { TabSession } from "../session/tab-session";
import type { PatientChart } from "../shared/patient-chart";

const FIELD_SELECTOR = `textarea, input, ${EDITABLE_SELECTOR}:not(${EDITABLE_SELECTOR} *), body`;
const FIELD_CACHE_TTL_MS = 5000;
const MAX_FIELD_COUNT = 50;
const MAX_TEXT_LENGTH = 20_000;

export function watchFormFields(session: TabSession): void {
  /** The patient for whom each field's text was read. A form may retain text briefly after a patient change. */
  const fieldOwners = new WeakMap<Element, { id: string; text: string }>();
  let sourceChart: PatientChart | null = null;
  let mergedChart: PatientChart | null = null;
  let formNotes: PriorNote[] = [];
  let lastScan = { draftId: "", time: 0 };

  function publishMergedChart(): void {
    if (!sourceChart) return;
    const { patient } = sourceChart;
    mergedChart = formNotes.length
      ? { ...sourceChart, patient: { ...patient, notes: [...(patient.notes ?? []), ...formNotes] } }
      : sourceChart;
    session.chart.set(mergedChart);
  }

  /** Assigns `element` to `patientId`. Returns false if `text` is empty or still starts with another patient's text. */
  function assignFieldOwner(element: Element, patientId: string, text: string): boolean {
    const owner = fieldOwners.get(element);
    if (!text.trim()) fieldOwners.delete(element);
    else if (!owner || owner.id === patientId || !text.startsWith(owner.text))
      fieldOwners.set(element, { id: patientId, text });
    return fieldOwners.get(element)?.id === patientId;
  }

  function readFieldNote(
    element: HTMLElement,
    { id: patientId, noteType }: PatientChart,
    draft: Draft,
  ): PriorNote | null {
    const text = getFieldText(element);
    if (!assignFieldOwner(element, patientId, text) || !isVisible(element)) return null;
    const field = text !== draft.text && detectField(element);
    if (!field || session.preferences.value.pausedFields.includes(getFieldKey(field))) return null;
    const section = getSectionFromLabels(field.labels);
    if (!section && element.localName === "input") return null;
    return { text: text.slice(0, MAX_TEXT_LENGTH), section, note_type: noteType };
  }

  session.chart.subscribe((chart) => {
    if (chart && chart === mergedChart) return;
    if (chart?.id !== sourceChart?.id) formNotes = [];
    [sourceChart, mergedChart] = [chart, null];
    publishMergedChart();
  }, session.signal);

  session.draft.subscribe((draft) => {
    const chart = sourceChart;
    if (!chart || !draft) return;
    const focusedElement = getFocusPath().at(-1);
    if (focusedElement && draft.text) assignFieldOwner(focusedElement, chart.id, draft.text);
    // The other fields rarely change while one is being edited, and reading 200 of them is slow.
    if (draft.id === lastScan.draftId && Date.now() - lastScan.time < FIELD_CACHE_TTL_MS) return;
    lastScan = { draftId: draft.id, time: Date.now() };
    const fields = getVisibleDocuments().flatMap((ownerDocument) => [
      ...ownerDocument.querySelectorAll<HTMLElement>(FIELD_SELECTOR),
    ]);
    const scannedNotes = fields
      .flatMap((element) => readFieldNote(element, chart, draft) ?? [])
      .slice(0, MAX_FIELD_COUNT);
    if (JSON.stringify(scannedNotes) === JSON.stringify(formNotes)) return;
    formNotes = scannedNotes;
    publishMergedChart();
  }, session.signal);
}

function getFieldText(element: HTMLElement): string {
  if (element.matches("textarea, input")) {
    const { type, value } = element as HTMLInputElement;
    return type === "textarea" || type === "text" ? value : "";
  }
  return element.isContentEditable ? new DomTextMap(element).text : "";
}
