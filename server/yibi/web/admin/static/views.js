// Pure functions from admin API responses to the cards' DOM nodes.

import { createElement, createTable, createTableRow } from "./dom.js";
import { translateError, translateImportMessage } from "./errors.js";
import { formatNumber, language, translate } from "./i18n.js";

const formatDecimal = (value) => formatNumber(value, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
const formatMilliseconds = (value) => (value == null ? "–" : `${formatDecimal(value)} ms`);
const createHint = (...children) => createElement("p.hint", ...children);

/** Return `seconds` in the largest unit (days, hours or minutes) that gives a value of at least 2. */
function formatDuration(seconds) {
  const units = [
    ["day", 86400],
    ["hour", 3600],
    ["minute", 60],
  ];
  const [unit, secondsPerUnit] = units.find(([, unitSeconds]) => seconds >= 2 * unitSeconds) ?? units.at(-1);
  return formatNumber(Math.floor(seconds / secondsPerUnit), { style: "unit", unit, unitDisplay: "long" });
}

/** Return the summary statistics of a /status response as `[label, value]` pairs. */
export function formatStatistics({ version, seconds_up: uptimeSeconds, routes, indexes: manifest }) {
  return [
    [translate("uptime", version), formatDuration(uptimeSeconds)],
    [translate("completionLatency"), formatMilliseconds(routes.find(({ route }) => route === "/v1/complete")?.p50)],
    [translate(manifest.from_examples ? "exampleSections" : "sections"), formatNumber(manifest.notes)],
    [translate(manifest.from_examples ? "examplePatients" : "patients"), formatNumber(manifest.patients)],
    [translate("displayableRatio"), formatNumber(manifest.shown_share, { style: "percent" })],
  ];
}

export const renderStatistics = (statistics) =>
  statistics.map(([label, value]) => createElement("div.card", createElement("dt", label), createElement("dd", value)));

export function renderLatency(routeStatistics) {
  if (!routeStatistics.length) return createHint(translate("noRequests"));
  const headings = ["route", "successCount", "errorCount", "median", "p99"].map((key) => translate(key));
  const rows = routeStatistics.map(({ route, answered: successCount, refused: errorCount, p50, p99 }) =>
    createTableRow([
      createElement("code", route),
      formatNumber(successCount),
      formatNumber(errorCount),
      formatMilliseconds(p50),
      formatMilliseconds(p99),
    ]),
  );
  return [createTable(headings, rows), createHint(translate("latencyHint"))];
}

/** Return a table per department, largest first. Each of `sectionCounts` is `[department, section, count, patients]`. */
export function renderLibrary({ sectionCounts, usesExampleNotes }) {
  if (!sectionCounts.length) return createHint(translate(usesExampleNotes ? "onlyExamples" : "emptyLibrary"));
  const departments = [...new Set(sectionCounts.map(([department]) => department))].map((name) => {
    const counts = sectionCounts.filter(([department]) => department === name);
    counts.sort((first, second) => second[2] - first[2]);
    return { name, counts, totalCount: counts.reduce((sum, [, , sectionCount]) => sum + sectionCount, 0) };
  });
  departments.sort((first, second) => second.totalCount - first.totalCount);
  return departments.map(({ name, counts, totalCount }) => {
    const label = createElement("span", name ?? translate("unspecified"));
    const progressBar = Object.assign(createElement("progress"), { max: departments[0].totalCount, value: totalCount });
    const rows = counts.map(([, section, sectionCount, patientCount]) =>
      createTableRow([section ?? translate("unspecified"), formatNumber(sectionCount), formatNumber(patientCount)]),
    );
    return createElement(
      "details",
      createElement("summary", label, progressBar, createElement("b", formatNumber(totalCount))),
      createTable(["", translate("sections"), translate("patients")], rows),
    );
  });
}

/** Return the id, time and files of `batch`, and its section counts on a second line. */
export function renderBatch(batch) {
  const timestamp = batch.imported_at
    ? new Date(batch.imported_at).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" })
    : translate("migratedBatch");
  const counts = [
    ["batchFiles", batch.file_count > 1 && batch.file_count],
    ["batchSections", batch.section_count],
    ["batchShared", batch.section_count - batch.exclusive_section_count],
    ["batchWithoutPatient", batch.without_patient_count],
  ].flatMap(([key, count]) => (count ? [translate(key, formatNumber(count))] : []));
  return [
    createElement("b", `#${batch.id}`),
    ` ${[timestamp, batch.file_names.join(", ")].filter(Boolean).join(" · ")}`,
    createElement("br"),
    createElement("small", counts.join(" · ")),
  ];
}

/** Return a collapsible table of the overall and per-type metrics in `score`, titled `scoreName`. */
function renderScore(scoreName, score) {
  const rows = [["all", score], ...Object.entries(score.types ?? {})].map(([label, { precision, recall, f1 }]) =>
    createTableRow([translate(label), ...[precision, recall, f1].map(formatDecimal)]),
  );
  const title = createElement("span", translate(scoreName));
  return createElement(
    "details",
    createElement("summary", title, createElement("b", `F1 ${formatDecimal(score.f1)}`)),
    createTable(["", translate("precision"), translate("recall"), "F1"], rows),
  );
}

export function renderModel({ is_starter: isDefaultModel, parts }) {
  const partElements = Object.entries(parts).flatMap(([partName, { sources, scores }]) => [
    createElement("h3", translate(partName)),
    createHint(translate("sources"), sources.join("; ")),
    ...Object.entries(scores).map(([scoreName, score]) => score?.f1 !== undefined && renderScore(scoreName, score)),
  ]);
  const description = createElement("p", translate(isDefaultModel ? "defaultModel" : "customModel"));
  return [description, ...partElements, createHint(translate("scoresHint"))];
}

/** Return a progress bar while `jobStatus` is running, and its result afterwards. */
export function renderJob(jobStatus) {
  if (!jobStatus) return [];
  if (jobStatus.state === "running") {
    const progressBar = createElement("progress");
    if (jobStatus.step) progressBar.value = jobStatus.share;
    return createElement("label", createElement("span", translate(jobStatus.step || "starting")), progressBar);
  }
  const countItems = Object.entries(jobStatus.counts)
    .filter(([name, count]) => count || name === "new" || name === "deleted")
    .map(([name, count]) => createElement("li", translate(`count_${name}`), createElement("b", formatNumber(count))));
  const sampleItems = jobStatus.sample.map(({ department, section, text }) =>
    createElement(
      "li",
      createElement("small", [department, section].filter(Boolean).join(" · ")),
      createElement("p", text),
    ),
  );
  return [
    jobStatus.error
      ? createElement("p.error", translateError(jobStatus))
      : createElement("p.success", translate(`done_${jobStatus.action}`)),
    createElement("ul.counts", countItems),
    ...jobStatus.skipped.map((reason) => createHint(translate("skipped"), translateImportMessage(reason))),
    sampleItems.length > 0 && createElement("ul.sample", sampleItems),
    jobStatus.terms.length > 0 && createElement("p.sample", jobStatus.terms.join(" · ")),
  ];
}
