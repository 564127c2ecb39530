/** Synchronizes the session's chart with the patient displayed on the page. */

import type { Patient } from "../api/types";
import { getVisibleDocuments, isYibiHost } from "../dom/traversal";
import type { TabSession } from "../session/tab-session";
import type { SiteProfile } from "../settings/site-profile";
import type { PatientChart } from "../shared/patient-chart";
import { fetchPatientResources } from "./fhir-client";
import { PageReader } from "./page-reader";

const READ_DELAY_MS = 250;
/** The delay before a read is at least this multiple of the last read's duration, which bounds the CPU share. */
const READ_DELAY_FACTOR = 10;
const POLL_INTERVAL_MS = 2000;
const FHIR_CACHE_TTL_MS = 5 * 60_000;
const FHIR_RETRY_DELAY_MS = 15_000;

type FhirChart = Pick<PatientChart, "name" | "patient" | "warnings" | "areAllergiesUnread">;

export function watchProfile(session: TabSession, profile: SiteProfile, signal: AbortSignal): void {
  const reader = new PageReader(profile);
  const observer = new MutationObserver((mutations) => mutations.every(isTypingMutation) || handlePageChange());
  const observedDocuments = new WeakSet<Document>();
  let activePatient: {
    id: string;
    abortController: AbortController;
    fhirChart?: FhirChart;
    nextFetchTime: number;
  } | null = null;
  let publishedJson = "null";
  let readTimer: ReturnType<typeof setTimeout> | undefined;
  let lastRead = { durationMs: 0, unobservedState: "", isSettling: false };

  function publishChart(chart: PatientChart | null): void {
    const json = JSON.stringify(chart);
    if (json !== publishedJson) session.chart.set(chart);
    publishedJson = json;
  }

  function clearPatient(): void {
    activePatient?.abortController.abort();
    activePatient = null;
    publishChart(null);
  }

  /** Clears the chart immediately if the page's patient id has changed. Fast enough to run on every keydown. */
  function checkPatientId(): void {
    if (!activePatient || reader.getPatientId() === activePatient.id) return;
    clearPatient();
    clearTimeout(readTimer);
    readTimer = setTimeout(refreshChart, READ_DELAY_MS);
  }

  function scheduleRead(): void {
    const delayMs = Math.min(Math.max(READ_DELAY_MS, lastRead.durationMs * READ_DELAY_FACTOR), POLL_INTERVAL_MS);
    readTimer ??= setTimeout(refreshChart, delayMs);
  }

  function handlePageChange(): void {
    checkPatientId();
    scheduleRead();
  }

  /** Detects the changes that cause no DOM mutation. */
  function pollPage(): void {
    const isFhirDue = profile.fhirBase && activePatient && Date.now() >= activePatient.nextFetchTime;
    if (isFhirDue || lastRead.isSettling || getUnobservedState() !== lastRead.unobservedState) handlePageChange();
  }

  function recordNavigation({ target }: Event): void {
    const element = target as HTMLElement;
    if (element.matches && !element.isContentEditable && !element.matches("textarea") && !isYibiHost(element))
      reader.lastNavigationTime = performance.now();
  }

  function refreshChart(): void {
    readTimer = undefined;
    const startTime = performance.now();
    getVisibleDocuments().forEach(observeDocument);
    const chart = reader.readChart();
    const isSettling = Boolean(chart?.warnings?.some(({ code }) => code === "field_loading"));
    lastRead = { durationMs: performance.now() - startTime, unobservedState: getUnobservedState(), isSettling };
    if (chart?.id !== activePatient?.id) clearPatient();
    if (!chart) return;
    const patientState = (activePatient ??= { id: chart.id, abortController: new AbortController(), nextFetchTime: 0 });
    if (profile.fhirBase && Date.now() >= patientState.nextFetchTime) {
      patientState.nextFetchTime = Infinity;
      patientState.fhirChart ??= { patient: {}, warnings: [{ code: "loading" }], areAllergiesUnread: true };
      void loadFhirChart(session, profile, chart.id, patientState.abortController.signal).then((fhirChart) => {
        patientState.fhirChart = fhirChart ?? {
          patient: {},
          ...patientState.fhirChart,
          warnings: [{ code: "failed" }],
        };
        const hasFailed = patientState.fhirChart.warnings?.some(({ code }) => code === "failed");
        patientState.nextFetchTime = Date.now() + (hasFailed ? FHIR_RETRY_DELAY_MS : FHIR_CACHE_TTL_MS);
        if (activePatient === patientState) scheduleRead();
      });
    }
    publishChart(patientState.fhirChart ? mergeCharts(chart, patientState.fhirChart) : chart);
  }

  function observeDocument(ownerDocument: Document): void {
    if (observedDocuments.has(ownerDocument)) return;
    observedDocuments.add(ownerDocument);
    observer.observe(ownerDocument, { subtree: true, childList: true, characterData: true, attributes: true });
    const listenerOptions = { capture: true, signal };
    for (const type of ["focusin", "pointerdown", "change"])
      ownerDocument.addEventListener(type, pollPage, listenerOptions);
    for (const type of ["pointerdown", "keydown"])
      ownerDocument.addEventListener(type, recordNavigation, listenerOptions);
    // A frame's load event is captured by the document that contains the frame.
    ownerDocument.addEventListener("load", handlePageChange, listenerOptions);
  }

  const pollTimer = setInterval(() => document.hidden || pollPage(), POLL_INTERVAL_MS);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    clearInterval(pollTimer);
    clearTimeout(readTimer);
    clearPatient();
  });
  session.lastKeyEvent.subscribe(checkPatientId, signal);
  refreshChart();
}

/** Returns the URLs, frame widths and control values of the page, which change without a DOM mutation. */
function getUnobservedState(): string {
  return JSON.stringify(
    getVisibleDocuments().map((ownerDocument) => [
      ownerDocument.location.href,
      ownerDocument.readyState,
      ownerDocument.defaultView?.innerWidth,
      ...[...ownerDocument.querySelectorAll<HTMLInputElement>("input, select, textarea:read-only")].map(
        ({ value, checked }) => checked || value,
      ),
    ]),
  );
}

/**
 * Returns whether `target` is editable and contains the caret. Editability alone is insufficient, because some editors
 * also contain the patient banner.
 */
function isTypingMutation({ target }: MutationRecord): boolean {
  const mutatedElement = target.nodeType === Node.TEXT_NODE ? target.parentElement : (target as HTMLElement);
  return Boolean(
    mutatedElement?.isContentEditable &&
    mutatedElement.contains(mutatedElement.ownerDocument.getSelection()?.anchorNode ?? null),
  );
}

async function loadFhirChart(
  session: TabSession,
  profile: SiteProfile,
  patientId: string,
  signal: AbortSignal,
): Promise<FhirChart | null> {
  const fetchResult = await fetchPatientResources(profile, patientId, signal).catch(() => null);
  if (!fetchResult || signal.aborted) return null;
  const result = await session.sendRequest("fhir", { resources: fetchResult.resources });
  if (!result.ok) return null;
  const { patient, warnings = [] }: FhirChart = result.body;
  const codes = [...fetchResult.gaps, ...warnings.map(({ code }) => code)];
  return {
    name: fetchResult.name,
    patient,
    warnings: [...new Set(codes)].map((code) => ({ code })),
    areAllergiesUnread: !fetchResult.areAllergiesComplete || codes.some((code) => /^allergy|^resource/.test(code)),
  };
}

function mergeCharts(chart: PatientChart, fhirChart: FhirChart): PatientChart {
  const { name, patient: fhirPatient, warnings = [], areAllergiesUnread } = fhirChart;
  const pagePatient = chart.patient;
  const mergeLists = <T>(getList: (patient: Patient) => T[] | undefined) => [
    ...new Set([pagePatient, fhirPatient].flatMap((patient) => getList(patient) ?? [])),
  ];
  return {
    ...chart,
    name: name ?? chart.name,
    warnings: [...warnings, ...(chart.warnings ?? [])],
    areAllergiesUnread: areAllergiesUnread || chart.warnings?.some(({ field }) => field === "allergies"),
    patient: {
      ...fhirPatient,
      sex: fhirPatient.sex ?? pagePatient.sex,
      age: fhirPatient.age ?? pagePatient.age,
      conditions: mergeLists((patient) => patient.conditions),
      medications: mergeLists((patient) => patient.medications),
      allergies: mergeLists((patient) => patient.allergies),
      observations: mergeLists((patient) => patient.observations),
      notes: mergeLists((patient) => patient.notes),
    },
  };
}
