import type { NoteContext } from "../api/types";
import type { PatientChart } from "../shared/patient-chart";

export function buildNoteContext(chart: PatientChart | null, section: string | undefined): NoteContext {
  return { section, note_type: chart?.noteType, department: chart?.department, patient: chart?.patient };
}
