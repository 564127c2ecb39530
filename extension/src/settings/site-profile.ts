/** A site profile maps each patient field to its location in an EHR's pages. */

export const PROFILE_FIELDS = [
  "id",
  "name",
  "sex",
  "age",
  "department",
  "noteType",
  "writer",
  "conditions",
  "medications",
  "allergies",
  "observations",
  "notes",
] as const;

export type ProfileField = (typeof PROFILE_FIELDS)[number];

/** The location of one field, as proposed or picked in the panel. */
export interface Locator {
  field: ProfileField;
  /** A CSS selector for the value, or for an element around it if `label` is set. */
  selector: string;
  /** The result of `getFrameKey` for the document. If absent, every same-origin frame is searched. */
  frame?: string;
  /** The label or column header that identifies the value inside the selected elements. */
  label?: string;
}

export interface SiteProfile {
  origin: string;
  /** CSS selectors by field. No field is read from a page without a visible patient id. */
  selectors: Partial<Record<ProfileField, string>>;
  locators?: Locator[];
  /** The query parameter that contains the patient id, for pages that do not display it. */
  idParameter?: string;
  /** The path of a same-origin FHIR R4 base URL, such as "/fhir". */
  fhirBase?: string;
  /** The identifier system, if the patient id is a `Patient.identifier` rather than the resource id. */
  fhirSystem?: string;
}

export function findCurrentProfile(profiles: SiteProfile[]): SiteProfile | undefined {
  return profiles.find(({ origin }) => origin === location.origin);
}

export function isListField(field: ProfileField): boolean {
  return ["conditions", "medications", "allergies", "observations", "notes"].includes(field);
}

/** Returns the locators of `profile`, including one for each of its `selectors`. */
export function getLocators({ selectors, locators = [] }: SiteProfile): Locator[] {
  return [
    ...PROFILE_FIELDS.flatMap((field) => (selectors?.[field] ? { field, selector: selectors[field] } : [])),
    ...locators,
  ];
}
