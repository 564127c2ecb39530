import { defineMessages } from ".";

export const messages = defineMessages({
  productName: ["医笔", "Yibi"],
  collapse: ["收起", "Collapse"],
  expand: ["展开医笔侧栏", "Open the Yibi panel"],
  noPatient: ["未识别患者", "No patient identified"],
  noValues: ["空位不会带入任何数值", "Slots offer no values"],
  male: ["男", "M"],
  female: ["女", "F"],
  formatAge: [(age: string) => `${age}岁`, (age: string) => `${age} y`],
  formatAllergies: [
    (allergyList: string) => `过敏：${allergyList}`,
    (allergyList: string) => `Allergies: ${allergyList}`,
  ],
  noAllergyRecords: ["过敏：无记录", "Allergies: none recorded"],
  allergiesUnread: ["过敏史未读到，请自行核对", "Allergies not read. Check them yourself."],
  formatSavedCount: [
    (count: number) => `已少打 ${count.toLocaleString()} 字`,
    (count: number) => `${count.toLocaleString()} characters saved`,
  ],
  paused: [
    "医笔已在此输入框暂停。可从浏览器工具栏恢复。",
    "Yibi is paused for this field. Resume it from the toolbar.",
  ],
  noField: ["点击一个病历输入框即可开始。", "Click in a field of the note to begin."],
  unreachable: [
    "连不上医笔服务器。输入不受影响，恢复后会自动继续。",
    "The Yibi server is unreachable. Typing is unaffected, and Yibi will retry.",
  ],
  unauthorized: ["服务器不接受此令牌，请联系信息科。", "The server refused the token. Please ask IT."],
  notInserted: ["未能插入，请先点击要写入的位置。", "Nothing was inserted. Click where it should go, then try again."],

  sentences: ["句子", "Sentences"],
  noSentences: [
    "写下症状、检查或药物后，这里会列出相关的句子。",
    "Type a symptom, test or drug, and sentences about it appear here.",
  ],

  paragraphs: ["段落", "Paragraphs"],
  noParagraphs: ["病历库中还没有相近的段落。", "The library has no similar paragraph yet."],
  paragraphHint: ["点击或拖动其中一句，只插入该句", "Click or drag a sentence to insert it alone"],
  insertAll: ["插入整段", "Insert all"],
  reasonsPrefix: ["依据：", "Why: "],
  defaultReason: ["本节常见写法", "Usual for this section"],

  sourcesPrefix: ["来源：", "Source: "],
  unverifiedFinding: ["病历中没有此项，插入后请核实", "Not in the chart. Confirm it after inserting."],
  formatPendingCount: [(count: number) => `待核实 ${count} 项`, (count: number) => `${count} to confirm`],
  confirmHint: ["随插入的文字带入，是否符合本患者？", "Inserted findings. Are they true of this patient?"],
  confirm: ["属实", "Confirm"],
  confirmAll: ["全部属实", "Confirm all"],

  checks: ["核查", "Checks"],
  noFindings: ["此输入框中未发现问题。", "Nothing found in this field."],

  entities: ["实体", "Entities"],
  noEntities: [
    "写下的疾病、症状、检查和用药会列在这里。",
    "The diseases, symptoms, tests and drugs that you write appear here.",
  ],
  relations: ["关系", "Relations"],

  blocks: ["数据", "Chart"],
  noBlocks: ["没有可插入的检验结果、用药或诊断。", "There are no results, medicines or diagnoses to insert."],

  phrases: ["短语", "Phrases"],
  userIdLabel: ["书写者（姓名或工号）", "Writer (name or staff number)"],
  userIdRequired: [
    "电脑是大家共用的：先填写书写者，短语会记在这个名字下。",
    "Ward PCs are shared. Give your name, and phrases are kept under it.",
  ],
  noPhrases: [
    "还没有短语。在病历中选中一段文字，再点“存为短语”。",
    "No phrases yet. Select some text in the note and choose “Save as phrase”.",
  ],
  saveSelection: ["存为短语", "Save as phrase"],
  newPhrase: ["新建", "New"],
  trigger: ["缩写（输入它即可调出）", "Shortcut (type it to call the phrase up)"],
  phraseText: ["内容", "Text"],
  preview: ["将保存为", "Will be saved as"],
  keepValues: ["保留数值，不换成空位", "Keep values instead of making them slots"],
  formatPhraseConflict: [
    (trigger: string) => `未保存：缩写“${trigger}”现在对应下面的内容。`,
    (trigger: string) => `Not saved: the shortcut “${trigger}” now has this text.`,
  ],
  phraseHistory: ["已删除或被覆盖的短语", "Deleted and overwritten phrases"],
  noRemovedPhrases: ["最近 90 天没有。", "None in the last 90 days."],
  restore: ["恢复", "Restore"],
  save: ["保存", "Save"],
  replace: ["覆盖同名短语", "Replace the existing one"],
  cancel: ["取消", "Cancel"],
  edit: ["修改", "Edit"],
  remove: ["删除", "Delete"],
  formatDeleted: [(trigger: string) => `已删除“${trigger}”`, (trigger: string) => `Deleted “${trigger}”`],
  undo: ["撤销", "Undo"],
  export: ["导出", "Export"],
  import: ["导入", "Import"],
  formatImported: [
    (importedCount: number, skippedCount: number) =>
      `已导入 ${importedCount} 条` + (skippedCount ? `，${skippedCount} 条因缩写已存在而跳过` : ""),
    (importedCount: number, skippedCount: number) =>
      `Imported ${importedCount}` + (skippedCount ? `, and skipped ${skippedCount} whose shortcut is taken` : ""),
  ],
  fileTooLarge: ["文件超过 1 MB。", "The file exceeds the size limit of 1 MB."],
  fileNotUtf8: ["文件不是 UTF-8 编码，请另存为 UTF-8。", "The file is not UTF-8. Save it again as UTF-8."],
  fileNotPhrases: ["这不是医笔导出的短语文件（JSON）。", "This is not a phrase file (JSON) exported by Yibi."],
  fileNotJson: [
    "文件为空，或不是有效的 JSON（如多了逗号或注释）。",
    "The file is empty or not valid JSON. Look for a stray comma or comment.",
  ],
  formatInvalidPhrase: [
    (count: number) => `第 ${count} 条缺少 trigger 或 text。`,
    (count: number) => `Phrase ${count} is missing the trigger or text field.`,
  ],
  fileVersionUnsupported: ["文件来自更新版本的医笔。", "The file's format version requires a newer version of Yibi."],

  profileEditor: ["患者来源", "Patient source"],
  profileEditorHint: [
    "有误或缺少时，点“点选”，再点页面上对应的内容；表格点其中一列，标签点其中一个。",
    "To correct a field, choose Pick, then click its value, a table's column or one tag of a list.",
  ],
  proposalHint: [
    "医笔从此页面读到以下内容。请对照页面核对，保存后才会使用。",
    "Yibi read the following from this page. Compare it with the page. It is used only after you save.",
  ],
  noProposal: ["未能自动找到患者，请先点选住院号。", "No patient was found automatically. Pick the patient id first."],
  reviewProposal: ["此页面有患者信息：查看并确认", "This page shows a patient: review"],
  proposeFields: ["自动识别", "Detect"],
  formatItemCount: [(count: number) => `${count} 项`, (count: number) => `${count} items`],
  pick: ["点选", "Pick"],
  addSelector: ["再加", "Add"],
  clear: ["清除", "Clear"],
  pickerHint: ["请点击页面，Esc 取消", "Click the page, or Esc"],
  noValueFound: ["未读到", "Nothing read"],
  profileLocked: ["未能保存：患者来源由信息科统一设置。", "Not saved: IT manages the patient source."],
});

export const findingKindLabels: Record<string, string> = defineMessages({
  sex: ["性别", "Sex"],
  side: ["左右", "Side"],
  contradiction: ["矛盾", "Conflict"],
  allergy: ["过敏", "Allergy"],
  slot: ["未填", "Unfilled"],
  value: ["数值", "Value"],
  copy: ["复制", "Copied"],
});

export const entityTypeLabels: Record<string, string> = defineMessages({
  disease: ["疾病", "Diseases"],
  disease_type: ["分期分型", "Stages"],
  symptom: ["症状体征", "Symptoms and signs"],
  test: ["检查", "Tests"],
  test_result: ["检查结果", "Results"],
  medication: ["药物", "Medicines"],
  treatment: ["治疗", "Treatments"],
  anatomy: ["部位", "Anatomy"],
});

export const assertionLabels: Record<string, string> = defineMessages({
  absent: ["无", "absent"],
  possible: ["可能", "possible"],
  history: ["既往", "past"],
  family: ["家族", "family"],
  conditional: ["有条件", "conditional"],
});

export const relationTypeLabels: Record<string, string> = defineMessages({
  TrAD: ["治疗", "given for"],
  TrID: ["改善", "improved"],
  TrAS: ["对症", "given for"],
  TrIS: ["缓解", "relieved"],
  TrCS: ["引起", "caused"],
  TrNAS: ["未用，因", "withheld for"],
  TeRD: ["证实", "confirmed"],
  TeCD: ["排查", "looked for"],
  TeRS: ["发现", "revealed"],
  TeAS: ["检查，因", "done for"],
  DCS: ["导致", "caused"],
  SID: ["提示", "points to"],
});
