"""Measure the checks' recall on errors injected into real notes, and their finding rate on unmodified notes.

    python -m benchmarks.checks DATA [--tuning] [--show]

DATA holds notes/*.jsonl. The rules were tuned on the library files and the first half of the teaching cases, which
--tuning selects. The default is the rest. An error is detected if a finding of its kind overlaps it.
"""

import argparse
import json
import random
import re
import tempfile
import time
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tests.support.contexts import build_context, get_context_builder

from yibi.checks import Checker
from yibi.core.data_directory import DataDirectory
from yibi.patient.models import Patient
from yibi.slots.resolver import SlotResolver
from yibi.text.value_spans import find_value_spans

CLAUSE_PATTERN = re.compile(r"[^，。；,;\n]+")
SENTENCE_PATTERN = re.compile(r"[^。\n]+。")
SEX_SPECIFIC_ORGANS = {"male": "前列腺|睾丸|阴囊|阴茎|精囊", "female": "子宫|卵巢|阴道|宫颈|月经|输卵管|绝经"}
SEX_SPECIFIC_CLAUSES = {
    "male": ["前列腺轻度增生", "双侧睾丸未见异常", "既往行包皮环切术", "偶有遗精", "阴囊无水肿", "患者为老年男性"],
    "female": ["平素月经规律", "末次月经不详", "已绝经", "白带无异常", "孕2产1", "双侧附件未及包块", "患者女，56岁"],
}
# (the condition in the record, the term that a template denies). The last ones are in no rule file.
CONDITION_PAIRS = [
    *[
        ("高血压病3级（很高危）", "高血压"),
        ("原发性高血压", "高血压病"),
        ("2型糖尿病", "糖尿病"),
        ("糖尿病肾病", "糖尿病"),
    ],
    *[("冠状动脉粥样硬化性心脏病", "冠心病"), ("陈旧性脑梗死", "脑血管疾病"), ("慢性乙型病毒性肝炎", "肝炎")],
    *[("陈旧性肺结核", "结核"), ("支气管哮喘急性发作", "哮喘"), ("持续性房颤", "心脏病"), ("甲状腺功能亢进症", "甲亢")],
    *[("帕金森病", "帕金森病"), ("系统性红斑狼疮", "红斑狼疮"), ("类风湿关节炎", "类风湿"), ("银屑病", "银屑病")],
]
DENIAL_TEMPLATES = [
    *["否认{}病史", "否认{}史", "无{}病史", "既往无{}", "否认伤寒、{}等病史", "否认“{}、疟疾”病史", "否认{}及伤寒史"],
    *["否认有{}", "否认疟疾，{}，伤寒等病史", "没有{}史", "{}病史：无", "未患过{}", "平素体健，无{}等慢性病史"],
]
AFFIRMATION_TEMPLATES = ["既往有{}病史10年", "患{}多年", "5年前诊断为{}", "{}史3年余，规律服药", "合并{}"]
ALLERGENS = [
    *[
        ("青霉素", "阿莫西林胶囊"),
        ("青霉素类", "哌拉西林钠他唑巴坦钠"),
        ("头孢类抗生素", "头孢曲松"),
        ("磺胺", "复方新诺明"),
    ],
    *[("左氧氟沙星", "莫西沙星"), ("阿司匹林", "布洛芬缓释胶囊"), ("碘造影剂", "碘海醇"), ("头孢呋辛", "头孢唑林钠")],
    *[("红霉素", "阿奇霉素"), ("奥美拉唑", "奥美拉唑肠溶片"), ("盐酸氨溴索注射液", "氨溴索"), ("丹参", "丹参注射液")],
]
ORDER_TEMPLATES = [
    "予{}治疗",
    "给予{}静滴",
    "加用{}",
    "{} 0.5g bid",
    "今日改用{}",
    "出院带药：{}",
    "继续{}及补液",
    "无发热，口服{}",
]
ALLERGY_TEMPLATES = ["对{}过敏", "有{}过敏史", "过敏史：{}", "既往对“{}”过敏，表现为皮疹"]
DRUG_PATTERN = re.compile(r"奥沙利铂|紫杉醇|卡培他滨|顺铂|替吉奥|多西他赛|氟尿嘧啶|阿司匹林|二甲双胍|奥美拉唑|胰岛素")
VITAL_SIGN_PATTERN = re.compile(
    r"(?:体温|(?<![A-Za-z白])T)[^\dA-Za-z]{0,4}(\d\d\.\d)"
    r"|(?:血压|B[Pp])\D{0,5}(\d{2,3}/\d{2,3})|(?:脉搏|心率|P)\D{0,2}(\d{2,3})(?= ?次)"
    r"|(?:呼吸|R)\D{0,2}(\d\d)(?= ?次)"
)
LATERALITY_PATTERN = re.compile(r"(?<!左)([左右])侧?(?![右心室房卧])([一-鿿]{2})")


class InjectedError(NamedTuple):
    text: str
    start: int
    end: int
    patient: dict


def insert_sentence(rng, text, new_text, **patient):
    """Return `text` with the sentence `new_text` at a random boundary, as an error for the `patient` fields."""
    offset = rng.choice([0, *(sentence.end() for sentence in SENTENCE_PATTERN.finditer(text))])
    return InjectedError(f"{text[:offset]}{new_text}。{text[offset:]}", offset, offset + len(new_text), patient)


def replace_span(text, start, end, new_text, **patient):
    return InjectedError(text[:start] + new_text + text[end:], start, start + len(new_text), patient)


def infer_sex(text):
    if match := re.search(r"([男女])性?(?:病人|患者)?[，,]", text[:60]):
        return "male" if match[1] == "男" else "female"
    implied_sexes = [sex for sex, organs in SEX_SPECIFIC_ORGANS.items() if re.search(organs, text)]
    return implied_sexes[0] if len(implied_sexes) == 1 else None


def inject_sex_error(rng, text, corpus):
    """Insert a clause specific to the opposite sex, from `corpus` half of the time."""
    sex = infer_sex(text) or rng.choice(list(SEX_SPECIFIC_ORGANS))
    opposite_sex = "female" if sex == "male" else "male"
    corpus_clauses = [
        clause
        for note in rng.sample(corpus, 30)
        for clause in CLAUSE_PATTERN.findall(note)
        if re.search(SEX_SPECIFIC_ORGANS[opposite_sex], clause)
    ]
    return insert_sentence(
        rng,
        text,
        rng.choice(corpus_clauses if corpus_clauses and rng.random() < 0.5 else SEX_SPECIFIC_CLAUSES[opposite_sex]),
        sex=sex,
    )


def inject_laterality_error(rng, text, _):
    """Flip the laterality of one anatomical site that `text` mentions repeatedly, always on the same side."""
    mentions = list(LATERALITY_PATTERN.finditer(text))
    counts = Counter(mention.groups() for mention in mentions)
    opposite_sides = {"左": "右", "右": "左"}
    repeated_mentions = [
        mention
        for mention in mentions
        if counts[mention.groups()] > 1
        and not any(side == opposite_sides[mention[1]] and site[0] == mention[2][0] for side, site in counts)
    ]
    if not repeated_mentions:
        return None
    mention = rng.choice(repeated_mentions)
    error = replace_span(text, *mention.span(1), opposite_sides[mention[1]])
    return error._replace(start=0, end=len(text))  # either of the conflicting mentions may be reported


def inject_record_laterality_error(rng, text, _):
    """Add a diagnosis from `text` to the patient's conditions, with the opposite laterality."""
    diagnosis = re.search(
        r"(?<!左)([左右])([^，。；、,;\s左右]{1,8}?(?:癌|瘤|骨折|结石|囊肿|疝|占位|肿物|肿块|血肿|炎))", text
    )
    opposite_side = diagnosis and "左右".replace(diagnosis[1], "")
    if not diagnosis or re.search(f"[{opposite_side}双两]侧?{re.escape(diagnosis[2].lstrip('侧')[:1])}", text):
        return None
    return InjectedError(text, 0, len(text), {"conditions": [opposite_side + diagnosis[2]]})


def inject_contradiction(rng, text, _):
    condition, denied_term = rng.choice(CONDITION_PAIRS)
    denial, affirmation = (
        rng.choice(DENIAL_TEMPLATES).format(denied_term),
        rng.choice(AFFIRMATION_TEMPLATES).format(condition),
    )
    match rng.choice(["conditions", "notes", "draft"]):
        case "conditions":
            return insert_sentence(rng, text, denial, conditions=[condition])
        case "notes":
            return insert_sentence(rng, text, denial, notes=[{"text": f"{affirmation}。"}])
    return insert_sentence(rng, insert_sentence(rng, text, affirmation).text, denial)


def inject_allergy_error(rng, text, _):
    """Make the patient allergic to a drug in `text`, or insert an order together with a matching allergy."""
    if drug_match := DRUG_PATTERN.search(text):
        return InjectedError(text, 0, len(text), {"allergies": [drug_match[0]]})
    allergen, drug = rng.choice(ALLERGENS)
    order, statement = rng.choice(ORDER_TEMPLATES).format(drug), rng.choice(ALLERGY_TEMPLATES).format(allergen)
    match rng.choice(["allergies", "notes", "draft"]):
        case "allergies":
            return insert_sentence(rng, text, order, allergies=[allergen])
        case "notes":
            return insert_sentence(rng, text, order, notes=[{"text": f"{statement}。"}])
    return insert_sentence(rng, insert_sentence(rng, text, statement).text, order)


def inject_vital_sign_error(rng, text, _):
    """Add a typo to a vital sign in `text`: a missing decimal point, a doubled digit or a swapped pair."""
    if not (matches := list(VITAL_SIGN_PATTERN.finditer(text))):
        return None
    match = rng.choice(matches)
    value = match[match.lastindex]
    systolic, _, diastolic = value.partition("/")
    corrupted_values = {
        1: [value.replace(".", ""), value[1:], f"{value[0]}.{value[1]}{value[3:]}", value[0] + value],
        2: [
            f"{diastolic}/{systolic}",
            f"{systolic}0/{diastolic}",
            f"{systolic}/{diastolic}0",
            f"{systolic[:-1]}/{diastolic}",
            systolic + diastolic,
        ],
        3: [value + "0", value[0] + value],
        4: [value + "0", value[0] + value],
    }
    return replace_span(text, *match.span(match.lastindex), rng.choice(corrupted_values[match.lastindex]))


def inject_unfilled_slot(rng, text, _):
    if not (numbers := list(re.finditer(r"\d+(?:\.\d+)?|[左右]", text))):
        return None
    return replace_span(text, *rng.choice(numbers).span(), f"〔{rng.choice(['数值', '日期', '侧', '血压', '诊断'])}〕")


def inject_copied_text(rng, text, corpus):
    """Insert at least 60 word characters from a prior note, with different commas half of the time."""
    source_note = rng.choice([note for note in rng.sample(corpus, 30) if len(note) > 200 and note != text])
    start = rng.choice(
        [
            0,
            *(
                sentence.end()
                for sentence in SENTENCE_PATTERN.finditer(source_note)
                if sentence.end() < len(source_note) - 100
            ),
        ]
    )
    copied_text = source_note[start : source_note.find("。", start + 80) + 1 or None].strip()
    if len(re.findall(r"\w", copied_text)) < 60:
        return None
    if rng.random() < 0.5:
        copied_text = copied_text.replace("，", ", ")
    return insert_sentence(rng, text, copied_text, notes=[{"text": source_note}])


INJECTORS = [
    *[
        ("sex", "sex", inject_sex_error),
        ("side", "side, in the note", inject_laterality_error),
        ("side", "side, record", inject_record_laterality_error),
    ],
    *[("contradiction", "contradiction", inject_contradiction), ("allergy", "allergy", inject_allergy_error)],
    *[
        ("value", "value", inject_vital_sign_error),
        ("slot", "slot", inject_unfilled_slot),
        ("copy", "copy", inject_copied_text),
    ],
]


def iter_corpora(corpora_directory, use_tuning_split):
    def read_texts(name):
        lines = (corpora_directory / "notes" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
        return [json.loads(line)["text"] for line in lines]

    cases, split = read_texts("teaching-cases"), "library" if use_tuning_split else "unseen"
    midpoint = len(cases) // 2
    yield "teaching cases", cases[:midpoint] if use_tuning_split else cases[midpoint:], 5
    yield "histories", read_texts(f"histories.{split}")[:400], 1
    yield "imaging", read_texts(f"imaging.{split}")[:400], 1


def measure_recall(checker, notes, round_count, print_misses):
    def run_checks(text, patient):
        return checker.check_draft(build_context(text, **patient))

    def measure_throughput(function):
        start_time = time.process_time()
        for text in notes:
            function(text)
        return f"{sum(map(len, notes)) / (time.process_time() - start_time):,.0f}"

    functions = {
        "checks": lambda text: run_checks(text, {}),
        "values": find_value_spans,
    }
    print("  characters per second:", {name: measure_throughput(function) for name, function in functions.items()})
    baseline_findings = [run_checks(text, {"sex": infer_sex(text)}) for text in notes]
    kind_counts = Counter(kind for findings in baseline_findings for kind in {finding.kind for finding in findings})
    print(f"  unmodified notes with a finding: {sum(map(bool, baseline_findings))}/{len(notes)} {dict(kind_counts)}")
    rng, total_counts = random.Random(0), Counter()
    for kind, name, inject in INJECTORS:
        counts = Counter()
        for text, original_findings in zip(notes * round_count, baseline_findings * round_count, strict=True):
            if not any(finding.kind == kind for finding in original_findings) and (error := inject(rng, text, notes)):
                findings = run_checks(error.text, error.patient)
                is_detected = any(
                    finding.kind == kind and finding.start < error.end and error.start < finding.end
                    for finding in findings
                )
                counts[is_detected] += 1
                if print_misses and not is_detected:
                    offset = next(
                        (index for index, pair in enumerate(zip(text, error.text, strict=False)) if len(set(pair)) > 1),
                        0,
                    )
                    offset = error.start or offset
                    print(
                        "    missed", name, repr(error.text[max(offset - 12, 0) : offset + 36]), str(error.patient)[:70]
                    )
        total_counts += counts
        print(f"  {name}: {counts[True]}/{counts.total()}")
    print(
        f"  all: {total_counts[True]}/{total_counts.total()} = {100 * total_counts[True] / total_counts.total():.1f}%"
    )


def time_keystroke(checker, notes):
    """Print the CPU time per keystroke with `notes` as one patient's record and warm caches."""
    patient = Patient(notes=[{"text": text} for text in notes], conditions=["高血压"], allergies=["青霉素"])
    text = max(notes, key=len)
    clauses = [(text[: clause.start()], clause[0]) for clause in CLAUSE_PATTERN.finditer(text)]
    timings = Counter()
    for _ in range(2):
        timings.clear()
        for prefix, clause in clauses:
            timestamps = [time.process_time()]
            safety_filter = checker.create_safety_filter(build_context(prefix, patient))
            safety_filter.is_allowed(prefix, "否认冠心病史，月经规律")
            timestamps.append(time.process_time())
            safety_filter.is_allowed(prefix, clause)
            timestamps.append(time.process_time())
            SlotResolver(build_context(prefix, patient)).resolve_slots("〔侧〕侧约〔大小〕cm，血压〔血压〕mmHg", prefix)
            timestamps.append(time.process_time())
            for name, (start, end) in zip(
                ("create filter", "is_allowed", "three slots"), pairwise(timestamps), strict=True
            ):
                timings[name] += 1000 * (end - start) / len(clauses)
    print(
        f"ms with a record of {sum(map(len, notes)):,} characters:",
        {name: round(duration_ms, 3) for name, duration_ms in timings.items()},
    )


def measure_whole_records(checker, path):
    """Print how many records in `path` raise each kind, with each section checked against all the others."""
    sections_by_patient = defaultdict(list)
    for section in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        sections_by_patient[section["patient_id"]].append(section)
    record_counts = Counter()
    for sections in sections_by_patient.values():
        kinds = set()
        for section in sections:
            notes = [other for other in sections if other is not section]
            context = build_context(section["text"], section=section["section"], notes=notes)
            kinds |= {finding.kind for finding in checker.check_draft(context)}
        record_counts.update([*kinds, "any"] if kinds else [])
    print(f"whole records with a finding, of {len(sections_by_patient)}:", dict(record_counts))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora_directory", type=Path, metavar="DATA")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", action="store_true", help="print the undetected errors")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        checker = Checker(DataDirectory(Path(directory)), get_context_builder())
    for name, notes, round_count in iter_corpora(options.corpora_directory, options.tuning):
        print(name)
        measure_recall(checker, notes, round_count, options.show)
        if name == "histories":
            time_keystroke(checker, notes[:50])
    split = "library" if options.tuning else "unseen"
    measure_whole_records(checker, options.corpora_directory / "notes" / f"records.{split}.jsonl")


if __name__ == "__main__":
    main()
