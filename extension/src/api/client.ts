import type { ApiResult, ErrorBody, RequestBody, ResponseBody, Route } from "./types";

const REQUEST_TIMEOUT_MS = 8000;

export interface ServerConfig {
  server: string;
  /** May be empty if a reverse proxy adds the Authorization header. */
  token?: string;
}

/**
 * Sends `requestBody` to `route`. All API calls go through here: from the extension's worker, or from the embed
 * script's page.
 */
export async function sendApiRequest<R extends Route>(
  { server, token }: ServerConfig,
  route: R,
  requestBody: RequestBody<R>,
): Promise<ApiResult<R>> {
  try {
    const response = await fetch(`${server.replace(/\/$/, "")}/v1/${route}`, {
      method: requestBody ? "POST" : "GET",
      body: requestBody && JSON.stringify(requestBody),
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      redirect: "error",
      referrerPolicy: "strict-origin",
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    const responseBody: unknown = await response.json();
    if (response.ok) return { ok: true, body: responseBody as ResponseBody<R> };
    const { error: message = response.statusText, code, parameters } = responseBody as Partial<ErrorBody>;
    return { ok: false, errorKind: response.status === 401 ? "unauthorized" : "refused", message, code, parameters };
  } catch (error) {
    return { ok: false, errorKind: "unreachable", message: String(error) };
  }
}
