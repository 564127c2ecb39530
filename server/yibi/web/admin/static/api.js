// Client for the admin API.

import { translateError } from "./errors.js";
import { translate } from "./i18n.js";

export const TOKEN_STORAGE_KEY = "yibi-admin-token"; // in sessionStorage, so the token is limited to this tab

export class UnauthorizedError extends Error {}

/** GET `route`, or POST `body` (a Blob, or a value to send as JSON). Return the response, or throw its error. */
export async function sendRequest(route, body) {
  const response = await fetch(`api/${route}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${encodeURIComponent(sessionStorage.getItem(TOKEN_STORAGE_KEY))}` },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => Promise.reject(new Error(translate("unreachable"))));
  if (response.status === 401) throw new UnauthorizedError(translate("invalidToken"));
  if (response.ok) return response;
  // A proxy's error responses are not JSON.
  const errorBody = await response.json().catch(() => ({}));
  throw new Error(translateError({ error: `HTTP ${response.status}`, ...errorBody }));
}

/** Upload `jobRequest` as one JSON line followed by `files`. Throw if the body exceeds `maxUploadBytes`. */
export async function startJob(jobRequest, files, maxUploadBytes) {
  const body = new Blob([
    JSON.stringify({ ...jobRequest, files: files.map(({ name, size }) => ({ name, size })) }),
    "\n",
    ...files,
  ]);
  if (body.size > maxUploadBytes) throw new Error(translate("uploadTooLarge", maxUploadBytes / 2 ** 20));
  await sendRequest("jobs", body);
}

export const setPhraseBlocked = (phrase, isBlocked) => sendRequest("withdrawn", { phrase, withdrawn: isBlocked });
