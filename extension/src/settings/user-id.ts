/** The user id, which selects the personal phrases. It is named `writer` in settings and API bodies. */

import type { PatientChart } from "../shared/patient-chart";
import type { Preferences } from "./schema";

export function resolveUserId(chart: PatientChart | null, preferences: Preferences): string {
  return chart?.writer || preferences.writer;
}

/** Returns a random id, used until the user enters a name. `crypto.randomUUID` is unavailable on plain HTTP pages. */
export function generateAnonymousId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Returns `userId`, or "" if it is anonymous: phrases saved under such an id would be lost once a name is entered. */
export function getDisplayName(userId: string): string {
  return /^[0-9a-f]{32}$/.test(userId) ? "" : userId;
}
