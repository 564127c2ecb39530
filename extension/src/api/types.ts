/** API types, derived by route from the generated openapi.d.ts. Offsets in API bodies count Unicode code points. */

import type { components, paths } from "./openapi";

type StripVersionPrefix<Path> = Path extends `/v1/${infer Suffix}` ? Suffix : never;
type JsonContent<Message> = Message extends { content: { "application/json": infer Body } } ? Body : null;

/** A path relative to /v1/. */
export type Route = StripVersionPrefix<keyof paths>;
type Operation<R extends Route> = NonNullable<paths[`/v1/${R}`]["get" | "post"]>;

/** The JSON request body of route `R`, or null for a GET route. */
export type RequestBody<R extends Route> = JsonContent<Operation<R>["requestBody"]>;
export type ResponseBody<R extends Route> = JsonContent<Operation<R>["responses"][200]>;
export type ErrorBody = JsonContent<components["responses"][400]>;

export type NoteContext = RequestBody<"blocks">;
/** The normalized form that the server returns, except that `age` may also be a number, as in a request. */
export type Patient = Omit<ResponseBody<"fhir">["patient"], "age"> & Pick<NonNullable<NoteContext["patient"]>, "age">;
export type Observation = NonNullable<Patient["observations"]>[number];
export type PriorNote = NonNullable<Patient["notes"]>[number];

export type Candidate = ResponseBody<"complete">["candidates"][number];
export type Paragraph = ResponseBody<"paragraphs">["paragraphs"][number];
export type Entity = ResponseBody<"extract">["entities"][number];
export type Finding = ResponseBody<"check">["findings"][number];
export type Slot = ResponseBody<"slots">["slots"][number];
export type Block = ResponseBody<"blocks">["blocks"][number];
export type Phrase = ResponseBody<"phrases/list">["phrases"][number];

/** Text in which the nth 〔label〕 is described by the nth entry of `slots`. */
export type SlottedText = Pick<Candidate, "text" | "slots">;

/** Text that the panel offers. With `shouldJoin`, it is adapted to the text around the caret when it is inserted. */
export type Suggestion = SlottedText & Partial<Pick<Paragraph, "findings" | "sources">> & { shouldJoin?: boolean };

/** `unauthorized`: the token is invalid. `refused`: the server returned any other error status. */
export type ApiErrorKind = "unreachable" | "unauthorized" | "refused";
/** `code` and `parameters` are those of the server's error response, if there is one. */
export interface ApiError extends Partial<Omit<ErrorBody, "error">> {
  ok: false;
  errorKind: ApiErrorKind;
  message: string;
}
export type ApiResult<R extends Route> = { ok: true; body: ResponseBody<R> } | ApiError;

/** Sends `requestBody` to `route`. Never rejects: an unreachable server is reported in the result. */
export type Transport = <R extends Route>(route: R, requestBody: RequestBody<R>) => Promise<ApiResult<R>>;
