import { defineMessages } from ".";
import type { ProfileField } from "../settings/site-profile";

export const profileFieldLabels: Record<ProfileField, string> = defineMessages({
  id: ["住院号", "Patient id"],
  name: ["姓名", "Name"],
  sex: ["性别", "Sex"],
  age: ["年龄", "Age"],
  department: ["科室", "Department"],
  noteType: ["文书类型", "Note type"],
  writer: ["登录医生", "Signed-in clinician"],
  conditions: ["诊断", "Diagnoses"],
  medications: ["用药", "Medicines"],
  allergies: ["过敏", "Allergies"],
  observations: ["体征与检验", "Vitals and results"],
  notes: ["既往文书", "Earlier notes"],
});
