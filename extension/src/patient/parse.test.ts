import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseObservationRow, parseResult } from "./observations";
import { findName, parseAge, parseItems, parseScalar, parseSex } from "./parse";

test.each([
  ["男 64岁", "male", "64"],
  ["男64岁", "male", "64"],
  ["Female, 52 y", "female", "52"],
  ["女 3个月", "female", "3个月"],
  ["男 1962年3月6日", "male", undefined],
  ["男 女", undefined, undefined],
  ["王亚男 女 12床 5天", "female", undefined],
  ["71", undefined, "71"],
  ["171", undefined, undefined],
])("parseSex and parseAge parse %s", (text, expectedSex, expectedAge) => {
  expect([parseSex(text), parseAge(text)]).toEqual([expectedSex, expectedAge]);
});

test.each([
  ["name", "张 三", "张三"],
  ["name", "Ann Lee F 52y", "Ann Lee"],
  ["name", "病危", undefined],
  ["name", "一级护理", undefined],
  ["id", "0012 (第2次)", "0012"],
  ["id", "12床", undefined],
  ["id", "加载中...", undefined],
] as const)("parseScalar parses the %s %s", (field, text, expectedValue) => {
  expect(parseScalar(field, text)).toBe(expectedValue);
});

test.each([
  ["12床 病危 甲示例 男 64岁 高血压", "甲示例"],
  ["绿通 李示例 女", "李示例"],
  ["王示例 李示例 女", undefined],
])("findName finds the name in %s", (text, expectedName) => {
  expect(findName(text)).toBe(expectedName);
});

test.each([
  ["allergies", "否认青霉素、磺胺过敏", ["否认青霉素、磺胺过敏"]],
  ["allergies", "无", ["无"]],
  ["allergies", "否认食物过敏，青霉素过敏", ["否认食物过敏", "青霉素过敏"]],
  ["allergies", "青霉素 职工医保", ["青霉素"]],
  ["conditions", "1.2型糖尿病\n2.高血压3级 很高危", ["2型糖尿病", "高血压3级 很高危"]],
  ["conditions", "暂无", []],
  ["medications", "0.9%氯化钠注射液\n100ml\nqd", ["0.9%氯化钠注射液 100ml qd"]],
] as const)("parseItems splits the %s %s", (field, text, expectedItems) => {
  expect(parseItems(field, [text])).toEqual(expectedItems);
});

test.each([
  [
    ["1", "肌酐", "82 ↑", "H", "μmol/L", "57-97", "2027/1/2 8:05"],
    { name: "肌酐", value: "82", unit: "μmol/L", time: "2027/1/2 8:05", reference_range: "57-97", flag: "high" },
  ],
  [["白细胞", "WBC", "10^9/L", "13.2"], { name: "白细胞", value: "13.2", unit: "10^9/L" }],
  [["C反应蛋白", "<10", "96"], { name: "C反应蛋白", value: "96", reference_range: "<10" }],
  [["血压：120/80mmHg"], { name: "血压", value: "120/80", unit: "mmHg" }],
  [["肌钙蛋白I <0.01 ng/ml"], { name: "肌钙蛋白I", value: "<0.01", unit: "ng/ml" }],
  [["血钾", "5.9", "4.8", "3.1"], "invalid"],
  [["项目", "结果", "单位"], undefined],
  [["肌酐", "", "57-97"], undefined],
  [["C反应蛋白", "", "<10"], undefined],
  [["C反应蛋白", "<10", ""], undefined],
])("parseObservationRow parses %s", (row, expectedResult) => {
  expect(parseObservationRow(row)).toEqual(expectedResult);
});

test.each(["标本溶血", "3.5-5.3", "2027-01-02", "4.1 复查后"])(
  "parseResult rejects %s as a potassium level",
  (text) => {
    expect(parseResult(text, { name: "钾", unit: "mmol/L" })).toBe("invalid");
  },
);

test("parseObservationRow returns the only plain number for any column order", async () => {
  const cells = ["4.1", "mmol/L", "3.5-5.3", "2027-01-02", "K", "↓"];
  const hasExpectedValue = (row: string[]) =>
    void expect(parseObservationRow(["钾", ...row])).toMatchObject({ value: "4.1", unit: "mmol/L" });
  await fc.assert(fc.property(fc.shuffledSubarray(cells, { minLength: cells.length }), hasExpectedValue), { seed: 1 });
});
