import * as fc from "fast-check";
import { expect, test } from "vitest";
import { findSlots } from "../shared/text";
import { joinSuggestion } from "./joining";

/** Returns `note`, in which | is the caret, after inserting `text`. */
function insertAtCaret(note: string, text: string): string {
  const noteText = note.replace("|", "");
  const insertion = joinSuggestion(noteText, note.indexOf("|"), { text, slots: [] });
  return noteText.slice(0, insertion.span.start) + insertion.text + noteText.slice(insertion.span.end);
}

test.each([
  ["|", "腹软。", "腹软。"],
  ["神志清楚|", "腹软。", "神志清楚，腹软。"],
  ["神志清楚 |", "腹软。", "神志清楚，腹软。"],
  ["神志清楚，|", "，腹软。", "神志清楚，腹软。"],
  ["查体：|", "腹软。", "查体：腹软。"],
  ["查体：|", "查体：腹软。", "查体：腹软。"],
  ["【查体】|", "腹软。", "【查体】腹软。"],
  ["今日患者|", "精神可。", "今日患者精神可。"],
  ["腹|", "腹软，无压痛。", "腹软，无压痛。"],
  ["腹软|", "腹软，无压痛。", "腹软，无压痛。"],
  ["腹软。|", "腹软，无压痛。", "腹软。无压痛。"],
  ["腹软,无压|", "腹软，无压痛。", "腹软,无压痛。"],
  ["腹软。|", "腹软。", "腹软。"],
  ["患者咳嗽|", "咳嗽较前好转。", "患者咳嗽较前好转。"],
  ["入院时无发热|", "发热3天。", "入院时无发热，发热3天。"],
  ["病程13天|", "3天前加重。", "病程13天，3天前加重。"],
  ["脉搏快|", "快走时气促。", "脉搏快，快走时气促。"],
  ["神清。双肺|", "颈软，双肺呼吸音清。", "神清。颈软，双肺呼吸音清。"],
  ["体温36.5℃，脉搏72|", "体温〔体温〕℃，脉搏〔脉搏〕次/分。", "体温36.5℃，脉搏72次/分。"],
  ["给予吸氧|", "给予〔药物〕抗凝。", "给予吸氧，给予〔药物〕抗凝。"],
  ["神清|。", "腹软。", "神清，腹软。"],
  ["神清，|，无压痛。", "腹软。", "神清，腹软，无压痛。"],
  ["神清。|无压痛。", "腹软，无压痛。", "神清。腹软，无压痛。"],
  ["双肺|呼吸音清。", "双肺呼吸音清。", "双肺呼吸音清。"],
  ["腹部|腹部平坦。", "神清，腹部平坦。", "神清，腹部平坦。腹部平坦。"],
  ["（|）", "腹软。", "（腹软）"],
  ["|患者平稳。", "1.肺炎", "1.肺炎。患者平稳。"],
  ["1.|", "1.休息。2.随访。", "1.休息。2.随访。"],
  ["1|", "1.休息。", "1.休息。"],
  ["1、戒烟。2、|", "1.休息。2.随访。", "1、戒烟。2、休息。3、随访。"],
  ["（1）戒烟；|", "1.休息；2.随访。", "（1）戒烟；（2）休息；（3）随访。"],
  ["①戒烟|", "1.休息。", "①戒烟。②休息。"],
  ["3.注意|", "1.注意休息。2.随访。", "3.注意休息。4.随访。"],
  ["1.休息。2.|", "1.休息。2.随访。", "1.休息。2.随访。"],
  ["1.肺炎|", "1.2型糖尿病\n2.痛风", "1.肺炎\n2.2型糖尿病\n3.痛风"],
  ["1.肺炎\n医嘱：|", "3.随访。", "1.肺炎\n医嘱：1.随访。"],
  ["|签名", "1.肺炎\n2.痛风", "1.肺炎\n2.痛风\n签名"],
  ["1.肺炎。2.痛风。|", "心梗（Killip 2）。", "1.肺炎。2.痛风。心梗（Killip 2）。"],
  ["1.肺炎。|", "疼痛评分：4、睡眠可。", "1.肺炎。疼痛评分：4、睡眠可。"],
  ["1）肺炎。|", "1）心梗（Killip 2）。2）痛风。", "1）肺炎。2）心梗（Killip 2）。3）痛风。"],
  ["心梗（Killip 1）|", "腹软。", "心梗（Killip 1），腹软。"],
  ["诊断：1.肺炎 2.|", "1.贫血 2.痛风", "诊断：1.肺炎 2.贫血 3.痛风"],
  ["1.休息。|", "2.5mg口服。", "1.休息。2.5mg口服。"],
])("joins %j and %j", (note, text, expected) => {
  expect(insertAtCaret(note, text)).toBe(expected);
});

const CLAUSES = [
  "神志清楚",
  "体温〔体温〕℃",
  "双肺呼吸音清",
  "腹软",
  "无压痛",
  "心率〔心率〕次/分",
  "𠮷状如前",
  "血钾3.5mmol/L",
];
const SETTINGS = { seed: 14, numRuns: 500 };

/** Generates whole sentences in which each of `clauses` occurs at most once. */
function generateSentences(clauses: string[], minLength = 1): fc.Arbitrary<string> {
  const marks = fc.array(fc.constantFrom("，", "；", "。"), { minLength: clauses.length, maxLength: clauses.length });
  return fc
    .tuple(fc.shuffledSubarray(clauses, { minLength }), marks)
    .map(([parts, marks]) =>
      parts.map((part, index) => part + (index < parts.length - 1 ? marks[index] : "。")).join(""),
    );
}

test("inserting a paragraph after any prefix of it gives the paragraph", async () => {
  const property = fc.property(
    generateSentences(CLAUSES),
    fc.nat(),
    fc.constantFrom("", "查体：", "咽红。"),
    (text, seed, head) => {
      const prefix = [...text].slice(0, seed % ([...text].length + 1)).join("");
      fc.pre(!/〔[^〕]*$/.test(prefix));
      expect(insertAtCaret(`${head}${prefix}|`, text)).toBe(head + text);
    },
  );
  await fc.assert(property, SETTINGS);
});

test("every clause occurs once, separated from the next by one punctuation mark", async () => {
  const property = fc.property(
    generateSentences(CLAUSES.slice(0, 3), 0),
    fc.constantFrom("", "，", "：", "。", "\n", " "),
    generateSentences(CLAUSES.slice(3, 6)),
    generateSentences(CLAUSES.slice(6), 0),
    fc.constantFrom("", "，", "。", "\n"),
    (head, endMark, text, tail, startMark) => {
      const note = `${head && head.slice(0, -1) + endMark}|${startMark}${tail}`;
      const result = insertAtCaret(note, text);
      const splitClauses = (sentences: string) => sentences.split(/[，；。：\n]/).filter(Boolean);
      expect(splitClauses(result)).toEqual(splitClauses(head + text + tail));
      expect(result).not.toMatch(/[，；。：]{2}/);
    },
  );
  await fc.assert(property, SETTINGS);
});

test("list numbers continue the note's list", async () => {
  const formatList = (items: string[], start: number, mark: string) =>
    items.map((item, index) => `${start + index}${mark}${item}。`).join("");
  const property = fc.property(
    fc.subarray(CLAUSES.slice(0, 4)),
    fc.subarray(CLAUSES.slice(4), { minLength: 1 }),
    fc.integer({ min: 1, max: 9 }),
    fc.constantFrom(".", "、", "）"),
    fc.boolean(),
    (typedItems, items, start, mark, hasTypedMarker) => {
      fc.pre(typedItems.length > 0 || hasTypedMarker);
      const note = formatList(typedItems, 1, mark) + (hasTypedMarker ? `${typedItems.length + 1}${mark}` : "");
      expect(insertAtCaret(`${note}|`, formatList(items, start, "."))).toBe(
        formatList([...typedItems, ...items], 1, mark),
      );
    },
  );
  await fc.assert(property, SETTINGS);
});

test("the note's words are kept, and each inserted slot keeps its options", async () => {
  const generateText = (...extraUnits: string[]) =>
    fc.string({ unit: fc.constantFrom(...CLAUSES, ..."，。：、\n 1双", "1.", "（2）", ...extraUnits), maxLength: 8 });
  const property = fc.property(generateText("双肺", "体温"), generateText(), generateText(), (before, text, after) => {
    const slots = findSlots(text).map(({ label }) => ({ label, options: [] }));
    const insertion = joinSuggestion(before + after, before.length, { text, slots });
    expect(insertion.span.end).toBe(before.length);
    expect(insertion.text).toContain(before.slice(insertion.span.start).replace(/^\d+$|\s+$/, ""));
    expect(insertion.slots.map(({ label }) => label)).toEqual(findSlots(insertion.text).map(({ label }) => label));
  });
  await fc.assert(property, SETTINGS);
});
