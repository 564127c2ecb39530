/** The labels, column headers and badges that EHR pages display. */

import type { ProfileField } from "../settings/site-profile";

/** `other` labels end the preceding value and are never read. */
export type LabelKind = ProfileField | "vital" | "time" | "other";

/** Space-separated normalized labels. For `id` and `time`, earlier labels take precedence. */
const LABEL_TEXTS: Record<LabelKind, string> = {
  id: `住院号 住院号码 住院编号 病案号 病历号 病例号 患者id 病人id 患者编号 病人编号 患者号 病人号 登记号 门诊号 急诊号
    就诊号 住院流水号 就诊卡号 mrn patientid id号 id`,
  name: "姓名 患者姓名 病人姓名 患儿姓名 产妇姓名 患者 病人 患儿 当前患者 当前病人 name patientname patient",
  sex: "性别 性别/年龄 sex gender",
  age: "年龄 性别/年龄 age",
  department: "科室 科别 当前科室 所在科室 住院科室 就诊科室 入院科室 入院科别 科室/病区 department",
  noteType: "文书类型 文书名称 病历类型 记录类型 文档类型 当前文书",
  writer: "当前用户 登录用户 登录医生 登录医师 登录人 当前医生 当前医师 操作员 用户 欢迎您 欢迎",
  conditions: "诊断信息 诊断列表 diagnosis diagnoses problems",
  medications: `用药 当前用药 目前用药 在用药物 在用药品 用药医嘱 药物医嘱 药品医嘱 用药信息 医嘱 长期医嘱 当前医嘱
    在用医嘱 有效医嘱 medications`,
  allergies: `过敏 过敏史 过敏药物 药物过敏 药物过敏史 食物过敏 食物过敏史 其他过敏 过敏原 过敏源 过敏物 过敏信息 过敏记录
    过敏情况 药敏史 allergy allergies`,
  observations: "检验 检验结果 化验结果 最新检验 最近检验 近期检验 检验报告 生命体征 最新体征 labs results vitals",
  notes: "既往文书 既往病历 历史病历 历史文书 历史病程 既往病程",
  vital: `体温 脉搏 心率 呼吸 呼吸频率 血压 收缩压 舒张压 血氧 血氧饱和度 指脉氧 身高 体重 血糖 t p r hr rr bp spo2 bmi`,
  time: "采样时间 采集时间 采样日期 测量时间 检验时间 检验日期 报告时间 报告日期 记录时间",
  other: `床号 床位 床位号 病区 费别 费用类型 医保类型 付费方式 护理级别 护理等级 病情 血型 民族 职业 婚姻 籍贯 余额 预交金
    入院日期 入院时间 出生日期 住院天数 住院次数 电话 联系电话 地址 住址 身份证号 主管医生 主管医师 主治医师 责任护士
    联系人 联系人姓名 家属姓名 医生姓名 医师姓名 母亲姓名 父亲姓名 配偶姓名 母亲年龄 母亲住院号 鉴别诊断 申请科室 执行科室
    主诉 现病史 既往史 个人史 家族史 体格检查 辅助检查 诊疗计划 备注`,
};

/** Any 诊断 with a qualifier, except a differential, an earlier visit's, or the conclusion of a report. */
const DIAGNOSIS_LABEL_PATTERN =
  /^(?:入[院科]|转[入出]|出院|门急?诊|急诊|初步|主要?|次要|其[他它]|当前|目前|本次|最[新后终]|临床|[中西]医|补充|修正|确定|术[前后]){0,2}诊断$/;
/** A heading or a word after which labels describe another person or an earlier visit. */
export const OTHER_SUBJECT_PATTERN =
  /家族史|[父母]亲|配偶|丈夫|妻子|家属|联系人|监护人|供[者体]|新生儿(?:信息|情况)|历[史次](?:就诊|住院)|(?:既往|上次)(?:就诊|住院)|就诊历史/;

const LABELS = Object.fromEntries(
  Object.entries(LABEL_TEXTS).map(([kind, text]) => [kind, text.split(/\s+/)]),
) as Record<LabelKind, string[]>;
const KNOWN_LABELS = new Set(Object.values(LABELS).flat());

/** Removes the spacing, decoration and parenthesized suffix from a label or a column header. */
export function normalizeLabel(text: string): string {
  return text
    .replace(/(?<=\S)\s*[(（][^()（）]*[)）][\s:：]*$/, "")
    .replace(/[\s:：*【】[\]\p{S}\p{Co}]/gu, "")
    .replace(/^(?:患者|病人|患儿)(?=性别|年龄|科[室别]|住院号|诊断|过敏)/, "")
    .normalize("NFKC")
    .toLowerCase();
}

export function isKnownLabel(text: string): boolean {
  const label = normalizeLabel(text);
  return KNOWN_LABELS.has(label) || DIAGNOSIS_LABEL_PATTERN.test(label);
}

/** Returns the precedence of the normalized `label` among the labels of `kind`, or -1 if it is not one of them. */
export function getLabelRank(label: string, kind: LabelKind): number {
  return kind === "conditions" && DIAGNOSIS_LABEL_PATTERN.test(label) ? 0 : LABELS[kind].indexOf(label);
}

export function isLabelOf(label: string, kind: LabelKind): boolean {
  return getLabelRank(label, kind) >= 0;
}

/** Patterns for normalized column headers. The first match determines the column's role. */
const COLUMN_PATTERNS = {
  patient: /^(?:(?:患者|病人)?姓名|患者|病人|床号|床位|住院号|病案号|病历号|门诊号|性别|年龄)$/,
  allergen: /^(?:过敏(?:原|源|物质?|药物|药品|项目)(?:名称)?|致敏[原物]|allergen)$/,
  diagnosis: /^(?:(?:入院|出院|临床|西医|主要)?诊断(?:名称|内容|描述)?|疾病(?:名称|诊断)?|病名|diagnosis)$/,
  drug: /^(?:(?:药品|药物)(?:名称|通用名)?(?:\/?规格)?|药名|通用名称?|drug|medication)$/,
  order: /^(?:(?:长期|临时)?医嘱(?:名称|内容|项目|正文)?|order)$/,
  name: /^(?:(?:检验|检测|化验|检查|分析|测定|体征|监测)?(?:项目|指标)(?:名称?)?|(?:中文|检验|检测|化验)?名称|中文名|体征|test|item|analyte)$/,
  lowerLimit: /下限$|^(?:参考)?低值$/,
  upperLimit: /上限$|^(?:参考)?高值$/,
  range: /参考|^正常(?:值|范围)|^范围$|^ref|range$/,
  result:
    /^(?:本次|最新|当前)?(?:检验|检测|测定|测量|定量|定性|化验|检查|皮试)?(?:结果值?|数?值)$|^本次$|^(?:result|value)$/,
  unit: /^(?:结果|剂量|计量|用量)?单位$|^units?$/,
  flag: /^(?:结果|异常|高低)?(?:提示|标志|标记|标识)$|^(?:异常|高低|flag)$/,
  dose: /^(?:单次|每次|一次)?(?:剂量|用量)$|^[每单]次量$|^dose$/,
  route: /^(?:用法(?:用量)?|(?:给药|用药)?(?:途径|方式)|route)$/,
  frequency: /^(?:执行|用药|给药)?(?:频次|频率|频度)$|^frequency$/,
  stopTime: /^(?:停止|停嘱|停用|结束|终止)(?:时间|日期)?$/,
  time: /^(?:采样|采集|测量|记录|检验|检测|报告|审核|送检)?(?:时间|日期|日期\/?时间|时刻)$|^(?:date|time)$/,
  status: /状态$|^status$|^是否确诊$|^确诊情况$/,
  specimen: /^(?:标本|样本)(?:类型|种类)?$/,
  category: /(?:类型|类别|分类)$/,
  other:
    /^(?:序号?|起始|开始|开立|no\.?|#|操作|备注|规格|单价|金额|数量)$|(?:缩写|代码|代号|编码|英文名?称?|方法|时间|日期|医[生师]|护士)$|^icd/,
};

export type ColumnRole = keyof typeof COLUMN_PATTERNS;

export function getColumnRole(header: string): ColumnRole | undefined {
  const label = normalizeLabel(header);
  return (Object.keys(COLUMN_PATTERNS) as ColumnRole[]).find((role) => COLUMN_PATTERNS[role].test(label));
}

/** Badges that only some patients have, and that shift the elements after them. */
export const STATUS_BADGE_PATTERN =
  /^(?:告?病?[危重]|危重|危急值|抢救|急|新|新入院?|欠费?|隔离|.{1,4}隔离|传染|多重?耐药?|(?:临床)?路径|单病种|vip|术[前中后]|手术|.{0,5}(?:[高中低]危|风险)|防?(?:跌倒|坠床|压疮)|转[入出科]|[预待今明]日?出院?|禁食)$/i;
/** Banner items that are not a value of any profile field. */
export const BANNER_DETAIL_PATTERN =
  /^(?:.{0,6}医保|(?:城镇|城乡)?(?:职工|居民)|自费|公费|新?农合|商保|离休|工伤|[特一二三]级|.{1,3}级护理|[\w+-]{1,6}床|在院|出院|普食|一般|[已未]婚|.{1,4}族|(?:a|b|ab|o)型.{0,3}|[¥￥].*|(?:住院|入院|术后)?第?\d+[天次]住院|(?:住院|入院|术后|第)第?\d+[天次日])$/i;
export const DEPARTMENT_PATTERN = /^\p{Script=Han}{1,9}科(?:[一二三四五六\d]病?区)?$|^[A-Z]?[IC]CU$/u;
export const NOTE_TYPE_PATTERN =
  /^(?:入院|出院|(?:首次|日常|术后首次)?病程|手术|转[入出]|死亡|抢救|会诊|[交接]班)记录$|^(?:出院|术前|阶段)小结$|^[门急]诊病历$/;
/** A code or a role displayed beside a diagnosis. */
export const DIAGNOSIS_DETAIL_PATTERN =
  /^[([（]?(?:[A-Z]\d\d\.[\dx][\dx+*]*|[主次]要?(?:诊断)?|[中西]医|确诊)[)\]）]?$/;
/** Text that a page displays instead of a value. */
export const PLACEHOLDER_PATTERN =
  /^(?:[-—–/\s.…]*|(?:暂无|没有|无)(?:相关|匹配)?(?:数据|内容)|.{0,4}(?:加载|读取|查询)(?:中|失败).*|正在.*|loading.*|请(?:选择|输入).*|null|undefined|nan|no data|\{\{.*\}\})$/i;
/** The text of links and buttons beside a value. */
export const ACTION_PATTERN =
  /^(?:[+＋]?\s*(?:更多|编辑|修改|查看.{0,2}|详情|添加|新增|删除|刷新|展开|收起|复制|引用|退出)\s*[>»›]*|[×✕\p{Co}]+)$/u;
export const SURNAME_PATTERN =
  /^[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许邓韩冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫雷龙黎史陶贺毛段郝顾龚邵万覃武钱戴严莫孔向常汤康易乔赖文施洪季欧司]/;
