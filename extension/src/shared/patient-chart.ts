import type { Patient } from "../api/types";

/** Reports that part of the chart is missing or was withheld. */
export interface ChartWarning {
  code: string;
  /** The affected site profile field. */
  field?: string;
}

/** The current patient. A change of `id` discards all state of the previous patient. */
export interface PatientChart {
  id: string;
  name?: string;
  patient: Patient;
  noteType?: string;
  department?: string;
  /** The clinician signed in to the EHR, if the page provides one. Overrides the `writer` setting. */
  writer?: string;
  /** The reasons why `patient` is incomplete. */
  warnings?: ChartWarning[];
  /** Set if an empty `patient.allergies` means that the source was not read, rather than that it lists none. */
  areAllergiesUnread?: boolean;
}
