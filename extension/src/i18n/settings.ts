import { defineMessages } from ".";
import type { KeyBindings } from "../settings/schema";

export const messages = defineMessages({
  options: ["设置", "Options"],
  title: ["医笔设置", "Yibi options"],
  checking: ["正在连接…", "Connecting…"],
  connected: ["已连接", "Connected"],
  unreachable: ["连不上服务器", "The server is unreachable"],
  unauthorized: ["未填写令牌，或服务器不接受此令牌", "The token is missing, or the server refused it"],
  unsupportedPage: ["医笔不在此页面运行。", "Yibi does not run on this page."],
  pauseSite: ["在此网站暂停", "Pause on this site"],
  formatPauseField: [
    (label: string) => `在“${label || "当前输入框"}”中暂停`,
    (label: string) => `Pause in “${label || "this field"}”`,
  ],
  locked: ["由信息科统一设置", "Set by IT"],
  saved: ["已保存", "Saved"],

  general: ["常规", "General"],
  language: ["界面语言", "Language"],
  automatic: ["跟随浏览器", "Same as the browser"],
  listSide: ["建议列表的位置", "Where the list opens"],
  below: ["光标下方", "Below the caret"],
  above: ["光标上方", "Above the caret"],
  keys: ["按键", "Keys"],
  keysHint: [
    "点击一项，再按下新的按键；按 Backspace 停用，按 Esc 取消。输入法正在组字时，医笔不占用任何按键。",
    "Click one and press the new key, Backspace to turn it off, or Esc to cancel. Yibi takes no key while an input method is composing.",
  ],
  pressKey: ["请按键…", "Press a key…"],
  off: ["停用", "Off"],
  printableKeyError: ["这个键用于输入文字，请加上 Ctrl 或 Alt。", "That key types text. Add Ctrl or Alt."],
  reservedKeyError: [
    "这个键已用于编辑文字或浏览器，请换一个。",
    "That key is reserved for editing or for the browser.",
  ],
  formatKeyConflict: [
    (actionLabel: string) => `这个键已用于“${actionLabel}”。`,
    (actionLabel: string) => `That key is used for “${actionLabel}”.`,
  ],
  resetKeys: ["恢复默认按键", "Restore the default keys"],
  connection: ["服务器", "Server"],
  server: ["地址", "Address"],
  token: ["令牌", "Token"],
  pausedEntries: ["已暂停", "Paused"],
  resume: ["恢复", "Resume"],
  profiles: ["患者来源", "Patient sources"],
  profilesHint: [
    "用 CSS 选择器说明页面在哪里显示患者。也可以在病历页面的侧栏中点“患者来源”，由医笔自动识别，或直接点选。",
    "CSS selectors say where the page shows the patient. To detect or pick the fields instead, choose “Patient source” in the panel.",
  ],
  removeLocator: ["删除", "Remove"],
  idParameter: ["或：网址中表示住院号的参数", "Or: the address parameter with the patient id"],
  fhirBase: ["FHIR R4 路径（同源，如 /fhir）", "FHIR R4 path (same origin, such as /fhir)"],
  fhirSystem: [
    "住院号的 identifier.system（若非资源 id）",
    "identifier.system of the id (unless it is the resource id)",
  ],
  invalidSelector: ["这不是有效的 CSS 选择器。", "This is not a valid CSS selector."],
  profilesJson: ["JSON（可复制到策略中）", "As JSON, to copy into a policy"],
});

export const keyActionLabels: Record<keyof KeyBindings, string> = defineMessages({
  accept: ["采用建议", "Accept"],
  clause: ["只采用下一小句", "Accept the next clause"],
  next: ["下一条", "Next suggestion"],
  previous: ["上一条", "Previous suggestion"],
  dismiss: ["关闭列表", "Close the list"],
  nextSlot: ["下一个空位", "Next slot"],
  previousSlot: ["上一个空位", "Previous slot"],
  panel: ["进入或收起侧栏", "Enter or collapse the panel"],
});
