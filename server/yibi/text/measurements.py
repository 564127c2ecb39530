"""Common vital signs and laboratory measurements, each with its slot label, aliases and units."""

import re
from typing import NamedTuple

# Each line is `label: aliases = units`.
_MEASUREMENT_TABLE = """
体温: t bt temp tmax 热峰 腋温 肛温 耳温 发热 = ℃
脉搏: p pr 脉率 = 次/分 次
心率: hr 心室率 = 次/分 次
胎心: 胎心率 = 次/分 次
呼吸: r rr 呼吸频率 = 次/分 次
血压: bp nibp = mmhg kpa
收缩压: sbp = mmhg
舒张压: dbp = mmhg
血氧饱和度: spo2 sao2 氧饱和度 血氧 指脉氧饱和度 经皮血氧饱和度 指脉氧 脉氧 = %
身高: 身长 = cm m
体重: wt = kg g 斤
体重指数: bmi 体质指数 = kg/m2
腰围: = cm
尿量: = ml
出血量: 出血 失血 失血量 = ml
白细胞: wbc 血白细胞 白细胞计数 白细胞数 白细胞总数 白细胞数目 = 10^9/l
红细胞: rbc 红细胞计数 红细胞数 = 10^12/l
血红蛋白: hb hgb 血色素 血红蛋白浓度 血红蛋白量 = g/l g/dl
血小板: plt 血小板计数 血小板数 血小板总数 = 10^9/l
中性粒细胞: n ne neu neut 中性粒细胞百分比 中性粒细胞比例 中性粒细胞比率 中性粒细胞计数 中性粒细胞绝对值 = % 10^9/l
淋巴细胞: ly lym lymph 淋巴细胞百分比 淋巴细胞比例 淋巴细胞比率 淋巴细胞计数 淋巴细胞绝对值 = % 10^9/l
红细胞压积: hct 红细胞比容 血细胞比容 = %
平均血红蛋白浓度: mchc 平均红细胞血红蛋白浓度 = g/l
网织红细胞: ret = % 10^9/l 10^12/l
C反应蛋白: crp c-反应蛋白 = mg/l mg/dl
超敏C反应蛋白: hs-crp hscrp 超敏crp 超敏c-反应蛋白 高敏c反应蛋白 = mg/l mg/dl
降钙素原: pct = ng/ml
血沉: esr 红细胞沉降率 = mm/h
血糖: glu 葡萄糖 随机血糖 指尖血糖 = mmol/l mg/dl
空腹血糖: fbg fpg 空腹葡萄糖 = mmol/l mg/dl
餐后血糖: 餐后2小时血糖 餐后2h血糖 2hpg = mmol/l mg/dl
糖化血红蛋白: hba1c 糖化血红蛋白a1c = %
谷丙转氨酶: alt gpt 丙氨酸氨基转移酶 丙氨酸转氨酶 = u/l
谷草转氨酶: ast got 天门冬氨酸氨基转移酶 天冬氨酸氨基转移酶 门冬氨酸氨基转移酶 天冬氨酸转氨酶 = u/l
碱性磷酸酶: alp akp = u/l
谷氨酰转肽酶: ggt γ-gt γ-谷氨酰转肽酶 γ-谷氨酰转移酶 谷氨酰转移酶 = u/l
总胆红素: tbil t-bil = umol/l mg/dl
直接胆红素: dbil d-bil = umol/l mg/dl
间接胆红素: ibil = umol/l mg/dl
总蛋白: tp = g/l
白蛋白: alb = g/l
前白蛋白: = mg/l g/l
肌酐: cr scr crea 血肌酐 = umol/l mg/dl
尿素: bun urea 血尿素 血尿素氮 尿素氮 = mmol/l mg/dl
尿酸: ua 血尿酸 = umol/l
肾小球滤过率: egfr gfr = ml/min
钾: k k+ 血钾 钾离子 = mmol/l
钠: na na+ 血钠 钠离子 = mmol/l
氯: cl cl- 血氯 氯离子 = mmol/l
钙: ca ca2+ 血钙 总钙 = mmol/l
总胆固醇: tc chol 胆固醇 = mmol/l
甘油三酯: tg 三酰甘油 = mmol/l
低密度脂蛋白: ldl ldl-c 低密度脂蛋白胆固醇 = mmol/l
高密度脂蛋白: hdl hdl-c 高密度脂蛋白胆固醇 = mmol/l
淀粉酶: amy 血淀粉酶 = u/l
乳酸脱氢酶: ldh = u/l
肌酸激酶: ck = u/l
肌酸激酶同工酶: ck-mb ckmb = u/l ng/ml
肌钙蛋白I: ctni tni hs-ctni hs-tni 心肌肌钙蛋白i 超敏肌钙蛋白i 高敏肌钙蛋白i = ng/ml pg/ml
肌钙蛋白T: ctnt tnt hs-ctnt hs-tnt 心肌肌钙蛋白t 超敏肌钙蛋白t 高敏肌钙蛋白t = ng/ml pg/ml
脑钠肽: bnp b型钠尿肽 b型脑钠肽 = pg/ml
脑钠肽前体: nt-probnp probnp n末端脑钠肽前体 n端脑钠肽前体 n末端b型钠尿肽前体 氨基末端脑钠肽前体 b型钠尿肽前体 = pg/ml
D-二聚体: d二聚体 d-dimer d-d = mg/l ng/ml
凝血酶原时间: pt = s
活化部分凝血活酶时间: aptt = s
国际标准化比值: inr =
纤维蛋白原: fib = g/l
促甲状腺激素: tsh = miu/l
酸碱度: ph ph值 =
氧分压: pao2 po2 = mmhg kpa
二氧化碳分压: paco2 pco2 = mmhg kpa
乳酸: lac 血乳酸 = mmol/l
射血分数: ef lvef 左室射血分数 左心室射血分数 = %
癌胚抗原: cea = ng/ml
甲胎蛋白: afp = ng/ml u/ml
CT值: = hu
"""

# The values that are given a unit when the record states none, as `label unit low high`. A range leaves out values
# that are as likely in another unit. A unit without a range is never assumed.
_UNITLESS_RANGE_TABLE = """
体温 ℃ 25 44|脉搏 次/分 15 300|心率 次/分 15 350|胎心 次/分 30 300|呼吸 次/分 3 100|血压 mmhg 25 320|收缩压 mmhg 40 320
舒张压 mmhg 25 220|血氧饱和度 % 20 100|身高 cm 20 260|身高 m 0.3 2.6|体重 kg 0.3 110|体重指数 kg/m2 8 90|腰围 cm 30 250
尿量 ml 10 20000|出血量 ml 1 20000|白细胞 10^9/l 0.01 200|红细胞 10^12/l 0.5 10|血红蛋白 g/l 25 260|血红蛋白 g/dl 2 24
血小板 10^9/l 1 2000|中性粒细胞 % 35 100|淋巴细胞 % 15 100|红细胞压积 % 5 80|C反应蛋白 mg/l 0 600
降钙素原 ng/ml 0 200|血沉 mm/h 0 200|血糖 mmol/l 0.5 35|血糖 mg/dl 60 1200|空腹血糖 mmol/l 0.5 35|空腹血糖 mg/dl 60 1200
餐后血糖 mmol/l 0.5 35|餐后血糖 mg/dl 60 1200|糖化血红蛋白 % 3 19|谷丙转氨酶 u/l 1 20000|谷草转氨酶 u/l 1 20000
碱性磷酸酶 u/l 5 5000|谷氨酰转肽酶 u/l 1 5000|总胆红素 umol/l 3 1000|直接胆红素 umol/l 1 800|间接胆红素 umol/l 1.5 800
总蛋白 g/l 20 150|白蛋白 g/l 8 70|前白蛋白 mg/l 10 800|肌酐 umol/l 20 3000|肌酐 mg/dl 0.2 12|尿素 mmol/l 0.5 60
尿酸 umol/l 40 2000|肾小球滤过率 ml/min 1 200|钾 mmol/l 1 12|钠 mmol/l 90 200|氯 mmol/l 60 160|钙 mmol/l 0.5 5
总胆固醇 mmol/l 0.5 30|甘油三酯 mmol/l 0.1 30|低密度脂蛋白 mmol/l 0.1 20|高密度脂蛋白 mmol/l 0.1 6|淀粉酶 u/l 5 20000
乳酸脱氢酶 u/l 30 20000|肌酸激酶 u/l 5 200000|肌钙蛋白I ng/ml 0 1|肌钙蛋白T ng/ml 0 1|脑钠肽 pg/ml 2 50000
脑钠肽前体 pg/ml 5 100000|D-二聚体 mg/l 0 40|凝血酶原时间 s 5 200|活化部分凝血活酶时间 s 10 300|纤维蛋白原 g/l 0.1 15
促甲状腺激素 miu/l 0 200|氧分压 mmhg 25 700|二氧化碳分压 mmhg 15 200|乳酸 mmol/l 0.1 15|射血分数 % 5 95
癌胚抗原 ng/ml 0 50000|超敏C反应蛋白 mg/l 0 600
"""
_UNITLESS_RANGES = {
    (label, unit): (float(low), float(high))
    for label, unit, low, high in map(str.split, re.split(r"[|\n]", _UNITLESS_RANGE_TABLE.strip()))
}
_NUMBER_PATTERN = re.compile(r"\d+(?:\.\d+)?")
_ABSOLUTE_COUNT_PATTERN = re.compile("计数|绝对值|#")
_PERCENTAGE_PATTERN = re.compile("百分|比[例率]|%")

VITAL_SIGN_LABELS = frozenset({"体温", "脉搏", "心率", "呼吸", "血压", "收缩压", "舒张压", "血氧饱和度"})


class MeasurementType(NamedTuple):
    """A measured quantity, with the label of its slot, the names that denote it and its valid units."""

    label: str
    names: tuple[str, ...]  # normalized for width and case
    units: tuple[str, ...]  # canonical names, as returned by `units.parse_unit`


def _parse_measurement_type(line: str) -> MeasurementType:
    """Parse one `line` of `_MEASUREMENT_TABLE`."""
    label, definition = line.split(":")
    aliases, units = definition.split("=")
    return MeasurementType(label, (label.lower(), *aliases.split()), tuple(units.split()))


MEASUREMENTS_BY_LABEL = {
    measurement.label: measurement
    for measurement in map(_parse_measurement_type, _MEASUREMENT_TABLE.strip().splitlines())
}
MEASUREMENTS_BY_NAME = {
    name: measurement for measurement in MEASUREMENTS_BY_LABEL.values() for name in measurement.names
}


def get_implied_unit(label: str, name: str) -> str:
    """Return the unit that `name` implies for a differential cell count with `label`, or ""."""
    if label not in ("中性粒细胞", "淋巴细胞"):
        return ""
    return "10^9/l" if _ABSOLUTE_COUNT_PATTERN.search(name) else "%" if _PERCENTAGE_PATTERN.search(name) else ""


def infer_unit(label: str, value: str) -> str:
    """Return the only plausible unit for a `value` of the test `label` that has none, or "" if that is uncertain."""
    numbers = [float(number) for number in _NUMBER_PATTERN.findall(value.replace(",", ""))]
    for unit in MEASUREMENTS_BY_LABEL[label].units if label in MEASUREMENTS_BY_LABEL and numbers else ():
        low, high = _UNITLESS_RANGES.get((label, unit), (1, 0))
        if all(low <= number <= high for number in numbers):
            return unit
    return ""
