// Chinese translations of the server's errors.

import { language } from "./i18n.js";
import { IMPORT_MESSAGES } from "./import-messages.js";

// Error code -> message. `{name}` is one of the error's parameters.
const MESSAGES_BY_CODE = {
  invalid_field: "{field}的内容不符合要求：不能为空，也不能含有换行等控制字符。",
  field_too_long: "{field}超出上限（{maximum}）。",
  invalid_url: "地址“{url}”无效。请写成 https://ehr.hospital.cn 或 http://10.0.0.5:8080 的形式。",
  wildcard_url: "地址“{url}”含有通配符。请逐个写出完整的地址。",
  site_missing: "请至少填写一个电子病历地址，如 https://ehr.hospital.cn。",
  extension_not_built: "扩展尚未构建。请在 extension 目录运行 npm ci && npm run build。",
  token_file_invalid: "令牌文件无效。请在服务器上运行 yibi token --rotate。",
  upload_incomplete: "文件没有上传完整，请重新选择。",
  job_running: "另一项导入正在进行，请等它结束后再试。",
  job_interrupted: "导入被中断，请重新运行。",
  no_notes: "没有找到病历，病历库未作改动。",
  database_locked: "病历库正被另一个命令占用，请稍后再试。",
  database_unreadable: "病历库无法读取。请在服务器上运行 yibi doctor。",
  disk_full: "服务器磁盘已满，请清理后重试。",
  file_error: "服务器读写文件失败。请检查磁盘空间和权限，或运行 yibi doctor。",
  forbidden: "服务器不允许来自此地址的请求。",
  not_found: "服务器上没有这个接口，请刷新页面。",
  request_too_large: "内容过多，超出服务器的上限。",
  rate_limited: "请求过于频繁，请稍后再试。",
  server_busy: "服务器正忙，请稍后再试。",
  internal_error: "服务器内部出错，详情见服务器日志。",
};

const FIELD_LABELS = {
  phrase: "要撤下的文字",
  text: "病历文字",
  sites: "电子病历地址",
  files: "文件数",
  name: "文件名",
};

// Longer templates come first, because a shorter one may be a part of them.
const IMPORT_MESSAGE_PATTERNS = Object.entries(IMPORT_MESSAGES)
  .sort(([a], [b]) => b.length - a.length)
  .map(([template, translation]) => {
    const literals = template.split("{}").map((literal) => literal.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
    return [new RegExp(literals.join("(.{0,300}?)"), "g"), translation];
  });

/** Return an importer's `message` in the page's language. File and column names are kept. */
export function translateImportMessage(message) {
  if (language === "en") return message;
  return IMPORT_MESSAGE_PATTERNS.reduce((text, [pattern, translation]) => text.replace(pattern, translation), message);
}

/** Return the text for an error response or a failed job, in the page's language. */
export function translateError({ error: message, code, parameters = {} }) {
  if (language === "en") return message;
  const values = { ...parameters, field: FIELD_LABELS[parameters.field] ?? parameters.field };
  const translation = MESSAGES_BY_CODE[code]?.replace(/\{(\w+)\}/g, (_, name) => values[name]);
  return translation ?? `未能完成：${translateImportMessage(message)}`;
}
