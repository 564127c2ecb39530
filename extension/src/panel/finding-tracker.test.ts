import { expect, test } from "vitest";
import { FindingTracker } from "./finding-tracker";

/** Adds `clause` to a field that contains `initialText`, and returns its tracked text after each of `texts`. */
function trackFinding(clause: string, initialText: string, ...texts: string[]): string[] {
  const tracker = new FindingTracker();
  tracker.addFindings([clause], { key: "exam", label: "", text: initialText });
  return texts.map((text) => {
    tracker.updateField({ key: "exam", label: "", text });
    tracker.updateField({ key: "other", label: "", text: clause });
    return tracker.findings[0]!.spans.map(({ start, end }) => `${start}:${text.slice(start, end)}`).join();
  });
}

test("a finding with filled slots stays tracked, but a rewritten one does not", () => {
  const clause = "〔侧〕肺(下叶)未见〔数值〕处转移，";
  expect(trackFinding(clause, "", clause, "神清，右肺(下叶)未见2处转移。", "神清，右肺(下叶)可见2处转移。")).toEqual([
    `0:${clause.slice(0, -1)}`,
    "3:右肺(下叶)未见2处转移",
    "",
  ]);
  expect(trackFinding("肌力〔分级〕", "", "肌力〔分级〕。", "肌力V级。")).toEqual(["0:肌力〔分级〕", "0:肌力V级"]);
});

test.each(["腹软，左侧无压痛。", "腹软，无压痛点。", "腹软，有压痛。", "腹软。", ""])(
  "a finding leaves when edited to %j, and returns on undo",
  (editedText) => {
    const text = "腹软，无压痛。";
    expect(trackFinding("无压痛", "", text, editedText, text)).toEqual(["3:无压痛", "", "3:无压痛"]);
  },
);

test("the user's own occurrence of the same words is not tracked", () => {
  const texts = ["肾区：无压痛。腹部：无压痛。", "双肾区：无压痛。腹部：无压痛。", "双肾区：无压痛。腹部：。"];
  expect(trackFinding("无压痛", "肾区：无压痛。", ...texts)).toEqual(["10:无压痛", "11:无压痛", ""]);
});

test("a finding that was joined to a typed prefix is tracked", () => {
  expect(trackFinding("神志清楚，", "患者神志", "患者神志清楚。")).toEqual(["2:神志清楚"]);
});
