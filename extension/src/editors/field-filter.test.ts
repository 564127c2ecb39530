import { expect, test } from "vitest";
import { isPrivateLabel, isPrivateName } from "./field-filter";

test.each(["姓　名", "身份证号码", "住院号", "联系电话（必填）", "现住址", "请输入关键字", "搜索患者", "Patient name"])(
  "isPrivateLabel returns true for %s",
  (label) => expect(isPrivateLabel(label)).toBe(true),
);

test.each(["主诉", "电话随访记录", "上级医师查房记录", "辅助检查", "Hospital course"])(
  "isPrivateLabel returns false for %s",
  (label) => expect(isPrivateLabel(label)).toBe(false),
);

test("isPrivateName matches whole words only", () => {
  expect(["patientName", "txt_sfzh", "form[id_card]", "ctl00$txtPhone"].filter(isPrivateName)).toHaveLength(4);
  expect(["el-id-1024-3", "research_note", "xbs", "chiefComplaint"].filter(isPrivateName)).toEqual([]);
});
