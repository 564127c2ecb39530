import { defineMessages } from ".";

/** The text for each `ChartWarning.code`. If the warning has a `field`, the field's label is appended. */
export const warningMessages: Record<string, string> = defineMessages({
  loading: ["正在读取患者数据…", "Reading the chart…"],
  failed: ["患者数据未能读全，过敏等核查可能遗漏", "Part of the chart could not be read. Checks may miss things."],
  capped: ["记录较多，只读取了一部分", "The chart is long. Only part of it was read."],
  record_truncated: ["记录过长，较早的内容未完整读取", "The record is too long. Older text was not read in full."],
  record_pending: ["正在分析较早的记录…", "Analyzing older notes…"],
  fhir_incomplete: [
    "病历系统返回的数据不完整，核查可能遗漏",
    "The EHR returned incomplete data. Checks may miss things.",
  ],
  resource_unreadable: ["部分记录无法读取，已跳过", "Some records could not be read and were skipped."],
  attachment_unreadable: ["部分文书附件无法读取，已跳过", "Some attachments could not be read and were skipped."],
  allergy_unreadable: ["有过敏记录无法读取，过敏核查可能遗漏", "An allergy could not be read. Checks may miss it."],
  allergy_unnamed: [
    "有过敏记录缺少名称，无法据此核查用药",
    "An allergy has no name, so drugs are not checked against it.",
  ],
  fhir_unattributed: ["部分记录无法确认属于本患者，未采用", "Records that may be another patient's were left out."],
  field_missing: ["页面上未读到：", "Not found on the page: "],
  field_invalid: ["有内容与字段不符，未采用：", "Values of the wrong type were left out: "],
  field_stale: ["可能仍是上一位患者的，未采用：", "Left out, as possibly the previous patient's: "],
  field_loading: ["正在更新：", "Updating: "],
  field_truncated: ["条目过多，只读取了一部分：", "Too many rows, read in part: "],
  unknown: ["患者数据可能不完整", "The chart may be incomplete."],
});
