/** Fetches a patient's FHIR R4 resources from the EHR's origin, using the clinician's session. */

import type { SiteProfile } from "../settings/site-profile";

const MAX_SEARCH_PAGES = 10;
// The combined search results must fit the server's 4 MB request body limit.
const MAX_SEARCH_BYTES = 400_000;
const FETCH_TIMEOUT_MS = 20_000;

const SEARCH_PARAMETERS_BY_TYPE: Record<string, Record<string, string>> = {
  AllergyIntolerance: {},
  Condition: {},
  MedicationRequest: { status: "active", _include: "MedicationRequest:medication" },
  Observation: { _sort: "-date" },
  MedicationStatement: { status: "active", _include: "MedicationStatement:medication" },
  DocumentReference: { status: "current", _sort: "-date" },
  DiagnosticReport: { _sort: "-date" },
  Procedure: {},
  Encounter: { _sort: "-date" },
};
// Many servers do not support these types, and the checks do not depend on them.
const OPTIONAL_RESOURCE_TYPES = [
  "MedicationStatement",
  "DocumentReference",
  "DiagnosticReport",
  "Procedure",
  "Encounter",
];
/** These types have no subject. */
const SHARED_RESOURCE_TYPES = ["Medication", "Binary"];
const MAX_MERGE_DEPTH = 3;
const MAX_MERGED_ID_COUNT = 5;

interface Identifier {
  system?: string;
  value?: string;
}

interface Reference {
  reference?: string;
  identifier?: Identifier;
}

/** The fields of a FHIR resource that are read here. The server parses the others. */
interface Resource extends Record<string, unknown> {
  resourceType: string;
  id?: string;
  identifier?: Identifier[];
  name?: { use?: string; text?: string; family?: string; given?: string[] }[];
  subject?: Reference;
  patient?: Reference;
  issue?: { severity?: string; code?: string }[];
}

interface PatientResource extends Resource {
  link?: { type?: string; other?: Reference }[];
}

interface Bundle extends Resource {
  entry?: { resource?: Resource }[];
  link?: { relation: string; url: string }[];
}

/** A `ChartWarning.code`. */
type Gap = "failed" | "capped" | "fhir_incomplete" | "fhir_unattributed";

interface SearchResult {
  resources: Resource[];
  gaps: Gap[];
}

export interface FetchResult extends SearchResult {
  name?: string;
  areAllergiesComplete: boolean;
}

/** Fetches the resources for `patientId`. Rejects unless it identifies exactly one patient. */
export async function fetchPatientResources(
  profile: SiteProfile,
  patientId: string,
  signal: AbortSignal,
): Promise<FetchResult> {
  const baseUrl = new URL(`${profile.fhirBase?.replace(/\/$/, "")}/`, location.origin);
  const records = await followMerges(
    baseUrl,
    await findPatient(baseUrl, patientId, profile.fhirSystem, signal),
    signal,
  );
  const patient = records.at(-1)!;
  const replacedIds = records.flatMap((record) => [record.id!, ...getLinkedIds(record, "replaces")]);
  const patientIds = [...new Set([patient.id!, ...replacedIds])];
  const identifiers = records.flatMap(({ identifier = [] }) => identifier);

  const searchType = async (type: string, query: Record<string, string>): Promise<SearchResult> => {
    // In a search parameter, a comma means "or".
    const patientParameter = patientIds.slice(0, MAX_MERGED_ID_COUNT).join(",");
    const parameters = new URLSearchParams({ patient: patientParameter, _count: "100", ...query });
    const { resources, gaps } = await searchResources(new URL(`${type}?${parameters}`, baseUrl), signal);
    if (patientIds.length > MAX_MERGED_ID_COUNT) gaps.push("capped");
    // FHIR allows a server to ignore a search parameter, and some return data for the session's last opened patient.
    const ownResources = resources.flatMap((resource) => {
      if (SHARED_RESOURCE_TYPES.includes(resource.resourceType)) return [resource];
      if (resource.resourceType !== type) return [];
      const subjectKey = resource.patient ? "patient" : "subject";
      if (refersToPatient(resource[subjectKey], patientIds, identifiers))
        return [{ ...resource, [subjectKey]: { reference: `Patient/${patient.id}` } }];
      // The subject may be a record of this patient that the server merged without a link.
      gaps.push("fhir_unattributed");
      return [];
    });
    const isUnsupported = OPTIONAL_RESOURCE_TYPES.includes(type) && !resources.length;
    return { resources: ownResources, gaps: isUnsupported ? [] : gaps };
  };
  const results = new Map(
    await Promise.all(
      Object.entries(SEARCH_PARAMETERS_BY_TYPE).map(
        async ([type, query]) => [type, await searchType(type, query)] as const,
      ),
    ),
  );
  return {
    resources: [patient, ...[...results.values()].flatMap(({ resources }) => resources)],
    gaps: [...results.values()].flatMap(({ gaps }) => gaps),
    name: getPatientName(patient),
    areAllergiesComplete: !results.get("AllergyIntolerance")!.gaps.length,
  };
}

/** Returns `patient` followed by the records that replace it, ending with the current one. */
async function followMerges(baseUrl: URL, patient: Resource, signal: AbortSignal): Promise<Resource[]> {
  const records = [patient];
  for (
    let [nextId] = getLinkedIds(patient, "replaced-by");
    nextId;
    [nextId] = getLinkedIds(records.at(-1)!, "replaced-by")
  ) {
    if (records.length > MAX_MERGE_DEPTH)
      throw new Error(`Patient.link exceeds ${MAX_MERGE_DEPTH} replaced-by levels.`);
    records.push(await findPatient(baseUrl, nextId, undefined, signal));
  }
  return records;
}

function getLinkedIds({ link = [] }: PatientResource, linkType: string): string[] {
  return link.flatMap(({ type, other }) => (type === linkType && getReferencedId(other)) || []);
}

async function findPatient(
  baseUrl: URL,
  patientId: string,
  system: string | undefined,
  signal: AbortSignal,
): Promise<Resource> {
  let matches: Resource[];
  if (system) {
    const identifier = [system, patientId].map((part) => part.replace(/[\\|,$]/g, "\\$&")).join("|");
    const { resources } = await searchResources(
      new URL(`Patient?${new URLSearchParams({ identifier })}`, baseUrl),
      signal,
    );
    matches = resources.filter((resource) =>
      resource.identifier?.some((candidate) => candidate.system === system && candidate.value === patientId),
    );
  } else {
    if (!/^(?!\.+$)[A-Za-z0-9.-]{1,64}$/.test(patientId))
      throw new Error("patientId must be 1 to 64 letters, digits, hyphens or periods.");
    matches = [await fetchResource(new URL(`Patient/${patientId}`, baseUrl), signal)].filter(
      (resource) => resource.id === patientId,
    );
  }
  const [patient, secondMatch] = matches.filter(({ resourceType }) => resourceType === "Patient");
  if (!patient?.id || secondMatch) throw new Error("patientId must match exactly one Patient resource.");
  return patient;
}

async function searchResources(firstPageUrl: URL, signal: AbortSignal): Promise<SearchResult> {
  const resources: Resource[] = [];
  const gaps: Gap[] = [];
  let [url, byteCount] = [firstPageUrl, 0];
  try {
    for (let pageIndex = 0; pageIndex < MAX_SEARCH_PAGES; pageIndex++) {
      const bundle: Bundle = await fetchResource(url, signal);
      if (bundle.resourceType !== "Bundle")
        throw new Error(`Expected resourceType Bundle, got ${bundle.resourceType}.`);
      for (const resource of bundle.entry?.flatMap((entry) => entry.resource ?? []) ?? []) {
        byteCount += new TextEncoder().encode(JSON.stringify(resource)).length;
        if (byteCount > MAX_SEARCH_BYTES) return { resources, gaps: ["capped"] };
        if (resource.resourceType !== "OperationOutcome") resources.push(resource);
        else if (reportsGap(resource)) gaps.push("fhir_incomplete");
      }
      const nextLink = bundle.link?.find(({ relation }) => relation === "next");
      if (!nextLink) return { resources, gaps };
      url = new URL(nextLink.url, url);
    }
    return { resources, gaps: ["capped"] };
  } catch {
    return { resources, gaps: ["failed"] };
  }
}

async function fetchResource(url: URL, signal: AbortSignal): Promise<Resource> {
  signal.throwIfAborted();
  if (url.origin !== location.origin) throw new Error(`FHIR URL origin ${url.origin} must equal ${location.origin}.`);
  const response = await fetch(url.href, {
    headers: { Accept: "application/fhir+json" },
    cache: "no-store",
    redirect: "error",
    signal: AbortSignal.timeout(FETCH_TIMEOUT_MS),
  });
  if (!response.ok) throw new Error(`FHIR request failed with HTTP status ${response.status}.`);
  return JSON.parse(await response.text(), preserveDecimalPrecision) as Resource;
}

/**
 * A JSON reviver that keeps the source text of decimals, because 37.0 and 37 differ in FHIR. Before Chrome 114 and
 * Firefox 135, `context.source` is unavailable and trailing zeros are lost.
 */
function preserveDecimalPrecision(key: string, value: unknown, context?: { source?: string }): unknown {
  return key === "value" && typeof value === "number" ? (context?.source ?? value) : value;
}

function reportsGap({ issue = [] }: Resource): boolean {
  // Some servers report an empty search as a `not-found` warning.
  return issue.some(
    ({ severity, code }) => code === "incomplete" || (severity !== "information" && code !== "not-found"),
  );
}

function getReferencedId(reference: Reference | undefined): string | undefined {
  return /(?:^|\/)Patient\/([^/]+)(?:\/_history\/[^/]+)?$/.exec(reference?.reference ?? "")?.[1];
}

function refersToPatient(reference: Reference | undefined, patientIds: string[], identifiers: Identifier[]): boolean {
  const referencedId = getReferencedId(reference);
  if (referencedId) return patientIds.includes(referencedId);
  const { system, value } = reference?.identifier ?? {};
  return Boolean(value) && identifiers.some((identifier) => identifier.system === system && identifier.value === value);
}

function getPatientName({ name: names = [] }: Resource): string | undefined {
  const name = names.find(({ use }) => use === "official") ?? names.find(({ use }) => use !== "old");
  const parts = [name?.family ?? "", ...(name?.given ?? [])];
  return name?.text ?? (parts.join(/\p{Script=Han}/u.test(parts[0]!) ? "" : " ").trim() || undefined);
}
