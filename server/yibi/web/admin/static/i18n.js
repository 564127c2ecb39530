// Translations and locale-aware formatting.

// Message key -> [Chinese, English].
const MESSAGES = {
  title: ["医笔 · 管理", "Yibi · Admin"],
  otherLanguage: ["English", "中文"],
  signIn: ["登录", "Sign in"],
  signOut: ["退出", "Sign out"],
  adminToken: ["管理令牌", "Admin token"],
  tokenHint: ["在服务器上运行以下命令获取：", "To print it, run this on the server:"],
  invalidToken: [
    "令牌不正确。医生使用的令牌不能登录此页。",
    "Invalid admin token. The clinicians' API token does not grant access to this page.",
  ],
  ready: ["运行正常", "Running"],
  unreachable: ["连不上服务器", "The server cannot be reached"],

  uptime: [(version) => `已运行 · 版本 ${version}`, (version) => `Uptime · version ${version}`],
  completionLatency: ["补全耗时（中位数）", "Median completion latency"],
  sections: ["段落", "Sections"],
  exampleSections: ["示例段落", "Example sections"],
  patients: ["患者", "Patients"],
  examplePatients: ["示例患者", "Example patients"],
  displayableRatio: ["三位以上患者共有的语句", "Clauses that three patients share"],

  latency: ["请求与耗时", "Requests and latency"],
  route: ["接口", "Route"],
  successCount: ["已应答", "Succeeded"],
  errorCount: ["已拒绝", "Failed"],
  median: ["中位数", "Median"],
  noRequests: ["启动以来还没有请求。", "No requests since the server started."],
  latencyHint: [
    "耗时按各接口最近 1,000 次应答计算，不含网络。",
    "Latency covers each route's last 1,000 successful requests, and excludes network time.",
  ],

  library: ["病历库", "Library"],
  unspecified: ["（未注明）", "(unspecified)"],
  onlyExamples: [
    "尚未导入病历，目前使用自带的示例。导入后不再推荐示例。",
    "No notes are imported. Suggestions come from the example notes until the first import.",
  ],
  emptyLibrary: ["病历库是空的。", "The library is empty."],

  importNotes: ["导入病历", "Import notes"],
  importHint: [
    "支持 CSV、Excel、Word、RTF、PDF、文本、HTML、JSON Lines、FHIR、CDA、都昌 XML 及其 zip 包。只保存去标识后的文字，原文件不写入磁盘。",
    "CSV, Excel, Word, RTF, PDF, text, HTML, JSON Lines, FHIR, CDA, DCWriter, or zip files of these. Only de-identified text is stored; the files are never written to disk.",
  ],
  exportFiles: ["病历文件", "Export files"],
  options: ["选项", "Options"],
  textColumns: ["正文列，逗号分隔（--text-column）", "Text columns (--text-column)"],
  idColumn: ["患者编号列（--id-column）", "Patient id column (--id-column)"],
  defaultDepartment: ["未注明时的科室", "Default department"],
  idFrom: ["患者编号来自（--id-from）", "Patient ids come from (--id-from)"],
  idFromContent: ["文件内容", "the content"],
  idFromFile: ["文件名", "file names"],
  idFromDirectory: ["zip 内的文件夹名", "folder names in a zip"],
  preview: ["预览", "Preview"],
  import: ["导入", "Import"],
  uploadTooLarge: [
    (megabytes) => `一次最多上传 ${megabytes} MB。请分批上传，或在服务器上运行 yibi import。`,
    (megabytes) => `The upload limit is ${megabytes} MB. Split the upload, or run yibi import on the server.`,
  ],
  starting: ["正在读取文件", "Opening the files"],
  // The next four keys are the server's progress descriptions.
  "Finding identifiers": ["正在去标识", "De-identifying"],
  "Reading notes": ["正在识别实体", "Tagging"],
  "Splitting notes into clauses": ["正在切分语句", "Splitting notes into clauses"],
  "Training models": ["正在训练排序模型和主题模型", "Training the ranker and the topic model"],
  "Building indexes": ["正在建立索引", "Building indexes"],
  done_import: ["导入完成。", "Imported."],
  done_preview: ["仅为预览，未保存任何内容。", "This is a preview: nothing was stored."],
  done_lexicon: ["词表已更新。", "Lexicons updated."],
  done_lexicon_preview: [
    "仅为预览，未保存任何内容。词条会提示给所有用户，请确认其中没有患者信息。",
    "This is a preview: nothing was stored. Terms are suggested to every user, so check that none identifies a patient.",
  ],
  count_new: ["新增段落", "New sections"],
  count_already_there: ["库中已有", "Already imported"],
  count_forgotten: ["属于已删除的患者，未导入", "Skipped: erased patients"],
  count_without_patient: ["无患者编号，不计入共有语句", "Without a patient id, so not counted as shared"],
  count_replaced: ["替换的旧版本", "Earlier versions replaced"],
  count_erased: ["属于已删除的患者，已从库中删除", "Deleted: linked to erased patients"],
  count_batch: ["批次", "Batch"],
  count_deleted: ["已删除段落", "Sections deleted"],
  count_sections: ["段落", "Sections"],
  count_patients: ["患者", "Patients"],
  count_terms: ["词条", "Terms"],
  skipped: ["已跳过：", "Skipped: "],

  batches: ["导入记录", "Imports"],
  batchesHint: [
    "移除一个批次即撤销那次导入。其他批次也含有的段落会保留。",
    "Removing a batch undoes that import. Sections that another batch also has are kept.",
  ],
  migratedBatch: ["由 0.1.0 版导入", "Imported by version 0.1.0"],
  batchFiles: [(count) => `${count} 个文件`, (count) => `Files: ${count}`],
  batchSections: [(count) => `${count} 个段落`, (count) => `Sections: ${count}`],
  batchShared: [(count) => `${count} 个也在其他批次中`, (count) => `Also in other batches: ${count}`],
  batchWithoutPatient: [(count) => `${count} 个无患者编号`, (count) => `Without a patient id: ${count}`],
  confirmRemoveBatch: [
    (id, count) => `移除批次 #${id}？将从病历库中删除 ${count} 个段落。`,
    (id, count) => `Remove batch #${id}? Sections that will be deleted from the library: ${count}.`,
  ],
  done_remove_batch: ["批次已移除。", "Batch removed."],

  lexicons: ["词表", "Lexicons"],
  lexiconHint: [
    "ICD-10、药品目录等，用于补全术语。同名词表会被替换。",
    "Term lists for completion, such as ICD-10 or a formulary. A lexicon replaces one with the same name.",
  ],
  lexiconFile: ["词表文件", "Lexicon file"],
  lexiconColumn: ["列名（可不填）", "Column (optional)"],
  add: ["添加", "Add"],
  remove: ["移除", "Remove"],
  confirmRemove: [(name) => `移除词表“${name}”？`, (name) => `Remove the lexicon “${name}”?`],
  termCount: [(count) => `${count} 条`, (count) => `${count} terms`],

  blocklist: ["撤下的用语", "Blocklist"],
  blocklistHint: [
    "含有这些文字的建议立即不再出现。不区分标点、全半角和大小写；数值也匹配空位。",
    "Suggestions that contain one of these phrases are blocked immediately. Punctuation, width and case are ignored, and a value also matches a slot.",
  ],
  blockedMatches: [
    (matches) => `已撤下，匹配到：“${matches.join("”、“")}”`,
    (matches) => `Blocked. It matches: “${matches.join("”, “")}”`,
  ],
  noBlockedMatches: [
    (phrase) => `已加入列表，但病历库和词表中没有与“${phrase}”匹配的用语，请核对文字。`,
    (phrase) => `Added, but nothing in the library or the lexicons matches “${phrase}”. Check the wording.`,
  ],
  phrase: ["要撤下的文字", "Phrase to block"],
  block: ["撤下", "Block"],
  unblock: ["恢复", "Unblock"],

  model: ["当前模型", "Current model"],
  defaultModel: ["自带模型。更换：yibi model use DIR", "The default model. To change it: yibi model use DIR"],
  customModel: ["本院模型。换回自带模型：yibi model reset", "A custom model. To restore the default: yibi model reset"],
  entities: ["实体", "Entities"],
  relations: ["关系", "Relations"],
  sources: ["训练数据：", "Trained on: "],
  dev: ["留出数据，完全一致才算对", "Held-out data, exact matches"],
  dev_overlap: ["留出数据，有重叠即算对", "Held-out data, overlapping matches"],
  all: ["全部", "all"],
  precision: ["精确率", "Precision"],
  recall: ["召回率", "Recall"],
  scoresHint: [
    "分数来自训练时留出的数据，在本院病历上可能更低。",
    "Scores are on data held out in training, and may be lower on the site's own notes.",
  ],

  extension: ["浏览器扩展", "Browser extension"],
  extensionHint: [
    "下载的 zip 已配置好，内含医生使用的令牌。解压后加载，或通过策略分发。",
    "The zip is preconfigured and contains the API token. Extract and load it, or deploy it by policy.",
  ],
  sites: ["电子病历地址（多个用空格分隔）", "EHR origins, separated by spaces"],
  server: ["医生的浏览器访问本服务的地址", "This server's URL, as clinicians' browsers reach it"],
  browser: ["浏览器", "Browser"],
  download: ["下载", "Download"],

  analysis: ["试一试", "Try a text"],
  analysisHint: [
    "查看模型识别的实体和关系，以及接着会给出的建议。文字不会被保存。",
    "See its entities and relations, and what would be suggested next. The text is not stored.",
  ],
  analysisText: ["病历文字", "Text of a note"],
  analyze: ["分析", "Analyse"],
  suggestions: ["接着会建议", "Suggested next"],

  disease: ["疾病", "disease"],
  disease_type: ["分型分期", "stage or class"],
  symptom: ["症状体征", "symptom"],
  test: ["检查", "test"],
  test_result: ["检查结果", "result"],
  medication: ["药物", "medicine"],
  treatment: ["治疗", "treatment"],
  anatomy: ["部位", "anatomy"],
  absent: ["无", "absent"],
  possible: ["可能", "possible"],
  history: ["既往", "past"],
  family: ["家族", "family"],
  conditional: ["有条件", "conditional"],
  TrAD: ["用于治疗疾病", "given for a disease"],
  TrID: ["改善了疾病", "improved a disease"],
  TrAS: ["用于治疗症状", "given for a symptom"],
  TrIS: ["改善了症状", "improved a symptom"],
  TrCS: ["治疗引起症状", "caused a symptom"],
  TrNAS: ["因症状未予治疗", "withheld for a symptom"],
  TeRD: ["证实了疾病", "confirmed a disease"],
  TeCD: ["为排查疾病", "done to look for a disease"],
  TeRS: ["检查发现", "revealed a finding"],
  TeAS: ["因症状而检查", "done because of a symptom"],
  DCS: ["疾病导致症状", "caused by the disease"],
  SID: ["症状提示疾病", "points to a disease"],
};

const LANGUAGE_STORAGE_KEY = "yibi-language";
const preferredLanguage = localStorage.getItem(LANGUAGE_STORAGE_KEY) ?? navigator.language;
export const language = preferredLanguage.startsWith("zh") ? "zh-CN" : "en";

export function toggleLanguage() {
  localStorage.setItem(LANGUAGE_STORAGE_KEY, language === "en" ? "zh-CN" : "en");
  location.reload();
}

/** Return the message for `key`, formatted with `values`. An unknown key, such as a custom label, is returned as is. */
export function translate(key, ...values) {
  const message = Object.hasOwn(MESSAGES, key) ? MESSAGES[key][language === "en" ? 1 : 0] : key;
  return typeof message === "function" ? message(...values) : message;
}

export const formatNumber = (value, options) => (value == null ? "–" : value.toLocaleString(language, options));
