/** Translations of the server's error codes. */

import { defineMessages, getLanguageTag } from ".";
import type { ApiError } from "../api/types";

const messagesByCode: Partial<Record<string, string>> = defineMessages({
  invalid_field: ["{field}的内容不符合要求。", "The value of {field} is invalid."],
  field_too_long: ["{field}超出上限（{maximum}）。", "The length of {field} exceeds the limit of {maximum}."],
  phrase_limit_exceeded: [
    "每位书写者最多保存 {maximum} 条短语，请先删除一些。",
    "A writer can have at most {maximum} phrases. Delete some first.",
  ],
  database_locked: ["短语库正被占用，请稍后再试。", "The phrase database is locked. Try again later."],
  database_unreadable: ["短语库无法读取，请联系信息科。", "The phrase database is unreadable. Please ask IT."],
  disk_full: ["服务器磁盘已满，请联系信息科。", "The server's disk is full. Please ask IT."],
  forbidden: [
    "服务器不允许此网站访问，或是只读副本，请联系信息科。",
    "The server does not allow this site, or is a read-only replica. Please ask IT.",
  ],
  not_found: [
    "服务器地址不对，或其版本过旧，请联系信息科。",
    "The server's address is wrong, or its version is too old. Please ask IT.",
  ],
  request_too_large: ["内容过多，超出服务器的上限。", "The request exceeds the server's size limit."],
  rate_limited: ["请求过于频繁，请稍后再试。", "Too many requests. Try again later."],
  server_busy: ["服务器正忙，请稍后再试。", "The server is busy. Try again later."],
  internal_error: ["服务器内部出错，请联系信息科。", "Internal server error. Please ask IT."],
});

const fieldLabels: Partial<Record<string, string>> = defineMessages({
  trigger: ["缩写", "the shortcut"],
  text: ["文字", "the text"],
  phrases: ["短语条数", "the phrase list"],
  writer: ["书写者", "the writer's name"],
});

/** Returns the message for an error response, in the current language. */
export function translateServerError({ code = "", parameters = {}, message }: ApiError): string {
  const values: typeof parameters = { ...parameters, field: fieldLabels[parameters.field!] ?? parameters.field ?? "" };
  const template = messagesByCode[code];
  if (template) return template.replace(/\{(\w+)\}/g, (_, name: string) => values[name] ?? "");
  return getLanguageTag() === "en" ? message : "服务器拒绝了此请求，请联系信息科检查服务器地址和版本。";
}
