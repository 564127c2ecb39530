/** Sends completion requests and discards stale responses. */

import type { Candidate, NoteContext, Transport } from "../api/types";
import type { EditorSnapshot } from "../editors/editor";
import { takeFirstCodePoints, takeLastCodePoints } from "../shared/text";
import type { DisplayCandidate } from "./menus";

const MAX_PREFIX_LENGTH = 4000;
const MAX_SUFFIX_LENGTH = 200;
/** Limits the load on a slow server: beyond this many in-flight requests, only the newest is queued. */
const MAX_IN_FLIGHT_REQUESTS = 2;
/** Shorter than the 30 idle seconds after which Chrome stops the extension's worker. */
const WORKER_WARM_UP_INTERVAL_MS = 20_000;

/**
 * Moves the prefix of `candidate` that repeats the end of `before` to `typedPrefix`, so that it keeps its formatting.
 */
function toDisplayCandidate(candidate: Candidate, before: string): DisplayCandidate {
  const replacedText = takeLastCodePoints(before, candidate.replace);
  return candidate.text.startsWith(replacedText) && !replacedText.includes("〔")
    ? { ...candidate, typedPrefix: replacedText, text: candidate.text.slice(replacedText.length), replace: 0 }
    : { ...candidate, typedPrefix: "" };
}

export class CompletionRequestQueue {
  private generation = 0;
  private inFlightCount = 0;
  private lastRequestTime = -Infinity;
  private pendingRequest: (() => Promise<void>) | undefined;

  constructor(private readonly sendRequest: Transport) {}

  requestCandidates(
    { text, start }: EditorSnapshot,
    context: NoteContext & { writer: string },
    onCandidates: (candidates: DisplayCandidate[]) => void,
  ): void {
    const generation = ++this.generation;
    this.lastRequestTime = performance.now();
    const before = takeLastCodePoints(text.slice(0, start), MAX_PREFIX_LENGTH);
    this.pendingRequest = async () => {
      const result = await this.sendRequest("complete", {
        ...context,
        before,
        after: takeFirstCodePoints(text.slice(start), MAX_SUFFIX_LENGTH),
      });
      if (!result.ok || generation !== this.generation) return;
      onCandidates(
        result.body.candidates
          .map((candidate) => toDisplayCandidate(candidate, before))
          .filter((candidate) => candidate.text),
      );
    };
    this.sendPendingRequest();
  }

  /** Starts the worker and opens its connection during IME composition, to reduce the next request's latency. */
  warmUpWorker(): void {
    if (performance.now() - this.lastRequestTime < WORKER_WARM_UP_INTERVAL_MS) return;
    this.lastRequestTime = performance.now();
    void this.sendRequest("health", null);
  }

  cancelRequests(): void {
    this.generation++;
    this.pendingRequest = undefined;
  }

  private sendPendingRequest(): void {
    const request = this.pendingRequest;
    if (!request || this.inFlightCount >= MAX_IN_FLIGHT_REQUESTS) return;
    this.pendingRequest = undefined;
    this.inFlightCount++;
    void request().finally(() => {
      this.inFlightCount--;
      this.sendPendingRequest();
    });
  }
}
