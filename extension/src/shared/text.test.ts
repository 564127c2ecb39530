import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findSlots, splitFirstClause, splitSentences, takeFirstCodePoints, takeLastCodePoints } from "./text";

const noteArbitrary = fc
  .array(fc.constantFrom("胸", "𠮷", "a", "，", "。", "、", "\n", "〔血压〕", "〔a，b〕"))
  .map((parts) => parts.join(""));

test("takeFirstCodePoints and takeLastCodePoints count code points, as the server does", async () => {
  const assertCodePointSlices = (text: string, count: number) => {
    expect(takeFirstCodePoints(text, count)).toBe([...text].slice(0, count).join(""));
    expect(takeLastCodePoints(text, count)).toBe(count ? [...text].slice(-count).join("") : "");
  };
  await fc.assert(fc.property(noteArbitrary, fc.nat(12), assertCodePointSlices), { seed: 1 });
});

test("splitFirstClause preserves the text and assigns each slot to its part", async () => {
  const assertLosslessSplit = (text: string) => {
    const parts = splitFirstClause({ text, slots: findSlots(text).map(({ label }) => ({ label, options: [] })) });
    expect(parts[0].text + parts[1].text).toBe(text);
    expect(parts[0].text === "").toBe(text === "");
    for (const part of parts)
      expect(part.slots.map((slot) => slot.label)).toEqual(findSlots(part.text).map((slot) => slot.label));
  };
  await fc.assert(fc.property(noteArbitrary, assertLosslessSplit), { seed: 1 });
});

test.each([
  ["否认肝炎、结核病史，无手术史。", "否认肝炎、结核病史，"],
  ["，无发热，无咳嗽", "，无发热，"],
])("splitFirstClause returns the first clause of %s", (text, expectedClause) =>
  expect(splitFirstClause({ text, slots: [] })[0].text).toBe(expectedClause),
);

test("splitSentences preserves the text and assigns each slot to its sentence", async () => {
  const fragmentsArbitrary = fc.array(fc.constantFrom("腹软", "，", "。", "；", "\n", "〔体温〕", "〔侧〕", "𠮷"));
  const losslessSplitProperty = fc.property(fragmentsArbitrary, (fragments) => {
    const paragraphText = fragments.join("");
    const createEmptySlots = (text: string) => findSlots(text).map(({ label }) => ({ label, options: [] }));
    const sentences = splitSentences({ text: paragraphText, slots: createEmptySlots(paragraphText) });
    expect(sentences.map((sentence) => sentence.text).join("")).toBe(paragraphText);
    for (const sentence of sentences) expect(sentence.slots).toEqual(createEmptySlots(sentence.text));
  });
  await fc.assert(losslessSplitProperty, { seed: 1 });
});
