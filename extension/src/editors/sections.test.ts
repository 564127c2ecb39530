import { expect, test } from "vitest";
import { detectSection } from "./sections";

test.each([
  ["现病史（必填）", "", "现病史"],
  ["主　　诉", "", "主诉"],
  ["备注", "", undefined],
  ["入院记录", "主诉：胸痛\n现 病 史：患者|\n既往史：无", "现病史"],
  ["", "二、查体\n神清", "体格检查"],
  ["", "【辅助检查】心电图", "辅助检查"],
  ["病程记录", "患者无不适。查体：神清", "体格检查"],
  ["病程记录", "患者无不适。查体：神清\n继续", "病程记录"],
  ["现病史", "体检发现肺结节", "现病史"],
  ["现病史", "体检", "现病史"],
])("detectSection returns the section for label %s and text %j", (label, textWithCaret, expectedSection) => {
  const start = textWithCaret.includes("|") ? textWithCaret.indexOf("|") : textWithCaret.length;
  expect(detectSection([label], { text: textWithCaret, start })).toBe(expectedSection);
});
