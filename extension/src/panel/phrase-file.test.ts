import { expect, test } from "vitest";
import { messages } from "../i18n/panel";
import { createPhraseFile, readPhraseFile } from "./phrase-file";

const phrases = [{ trigger: "ct", text: "腹软𠮷\n〔体温〕" }];

test("readPhraseFile round-trips phrases, also with a BOM and CRLF line endings", async () => {
  const json = await createPhraseFile(phrases).text();
  for (const content of [json, `\ufeff${json.replaceAll("\n", "\r\n")}`]) {
    expect(await readPhraseFile(new Blob([content]))).toEqual(phrases);
  }
});

test.each([
  [new Uint8Array([0x22, 0xb8, 0xb9, 0x22]), messages.fileNotUtf8],
  [new Uint8Array([0x7b, 0, 0x7d, 0]), messages.fileNotUtf8],
  ["", messages.fileNotJson],
  ["null", messages.fileNotPhrases],
  ['{"version": 1, "phrases": [null]}', messages.formatInvalidPhrase(1)],
  ['{"version": 2}', messages.fileVersionUnsupported],
  [" ".repeat(1_000_001), messages.fileTooLarge],
])("readPhraseFile rejects an invalid file with a specific message (%#)", async (content, expectedMessage) => {
  await expect(readPhraseFile(new Blob([content]))).rejects.toThrow(expectedMessage);
});
