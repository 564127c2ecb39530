/** The JSON file format for exporting and importing personal phrases. */

import type { Phrase } from "../api/types";
import { messages } from "../i18n/panel";

const FORMAT_VERSION = 1;
const MAX_FILE_BYTES = 1_000_000;

export function createPhraseFile(phrases: Phrase[]): Blob {
  return new Blob([JSON.stringify({ version: FORMAT_VERSION, phrases }, null, 2)], { type: "application/json" });
}

/** Returns the phrases in `file`. Throws an error with a localized message if the file is invalid. */
export async function readPhraseFile(file: Blob): Promise<Phrase[]> {
  if (file.size > MAX_FILE_BYTES) throw new Error(messages.fileTooLarge);
  const bytes = await file.arrayBuffer();
  const json = rethrowWithMessage(() => new TextDecoder("utf-8", { fatal: true }).decode(bytes), messages.fileNotUtf8);
  if (json.includes("\0")) throw new Error(messages.fileNotUtf8);
  const parsed = rethrowWithMessage(
    () => JSON.parse(json) as { version?: unknown; phrases?: unknown } | null,
    messages.fileNotJson,
  );
  const { version, phrases } = parsed ?? {};
  if (typeof version === "number" && version > FORMAT_VERSION) throw new Error(messages.fileVersionUnsupported);
  if (version !== FORMAT_VERSION || !Array.isArray(phrases)) throw new Error(messages.fileNotPhrases);
  return phrases.map((entry: unknown, index) => {
    if (!isPhrase(entry)) throw new Error(messages.formatInvalidPhrase(index + 1));
    return { trigger: entry.trigger.trim(), text: entry.text };
  });
}

function isPhrase(entry: unknown): entry is Phrase {
  const phrase = entry as Partial<Phrase> | null;
  return typeof phrase?.trigger === "string" && typeof phrase.text === "string" && phrase.text !== "";
}

function rethrowWithMessage<T>(operation: () => T, message: string): T {
  try {
    return operation();
  } catch (cause) {
    throw new Error(message, { cause });
  }
}
