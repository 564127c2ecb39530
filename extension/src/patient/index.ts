/** Patient sources: a site profile, optionally with FHIR, or else the embed script's `setPatient`. */

import type { TabSession } from "../session/tab-session";
import { findCurrentProfile } from "../settings/site-profile";
import { watchFormFields } from "./form-source";
import { watchProfile } from "./profile-source";

export function startPatientSources(session: TabSession): void {
  watchFormFields(session);
  let profileController = new AbortController();
  let activeProfileJson: string | undefined;
  session.preferences.subscribe(({ profiles, pausedSites }) => {
    const profile = pausedSites.includes(location.origin) ? undefined : findCurrentProfile(profiles);
    if (JSON.stringify(profile) === activeProfileJson) return;
    activeProfileJson = JSON.stringify(profile);
    profileController.abort();
    profileController = new AbortController();
    if (profile) watchProfile(session, profile, profileController.signal);
  }, session.signal);
  session.signal.addEventListener("abort", () => profileController.abort());
}
