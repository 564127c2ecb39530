"""Tests for reading and writing labelled data in each supported format."""

import json
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from yibi.core.errors import YibiError
from yibi.extraction.annotations import Relation
from yibi_training.data.documents import Document, Mention
from yibi_training.data.formats.reader import read_documents
from yibi_training.data.formats.writer import find_unsupported_features, write_documents
from yibi_training.data.validation import find_overlaps, find_unknown_labels

TEXT = "𠮷无发热，查CT。"
DOCUMENT = Document("", TEXT, [Mention(2, 4, "症状"), Mention(6, 8, "检查")], [Relation(1, 0, "TeAS")])


@pytest.fixture
def read_content(tmp_path):
    """Return a function that writes text or JSON `content` to a file and reads its documents."""

    def write_and_read(content, filename="data.txt", encoding="utf-8"):
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        (tmp_path / filename).write_bytes(text.encode(encoding))
        return read_documents([tmp_path / filename])

    return write_and_read


def get_labelled_texts(documents):
    """Return `(mention_text, label)` for each mention in `documents`."""
    return [
        (document.get_mention_text(mention), mention.label) for document in documents for mention in document.mentions
    ]


def make_label_studio_region(region_id, start, end, label, **extra_fields):
    """Return a Label Studio result that assigns `label` to the span from `start` to `end`."""
    return {
        "id": region_id,
        "type": "labels",
        "from_name": "l",
        "to_name": "t",
        "value": {"start": start, "end": end, "labels": [label], **extra_fields},
    }


def make_diakg_entity(entity_id, mention_text, label, start):
    """Return a DiaKG entity with `label` for `mention_text` at offset `start`."""
    return {
        "entity_id": entity_id,
        "entity": mention_text,
        "entity_type": label,
        "start_idx": start,
        "end_idx": start + len(mention_text),
    }


REVERSED_RELATION = {"type": "relation", "from_id": "a", "to_id": "b", "direction": "left", "labels": ["TeAS"]}
LABEL_STUDIO_RESULTS = [
    REVERSED_RELATION,
    make_label_studio_region("a", 2, 4, "症状", text="发热"),
    make_label_studio_region("b", 6, 8, "检查"),
]
DIAKG_SENTENCE = {
    "sentence": TEXT,
    "entities": [make_diakg_entity("T0", "CT", "检查", 6), make_diakg_entity("T1", "发热", "症状", 2)],
    "relations": [{"relation_type": "TeAS", "head_entity_id": "T0", "tail_entity_id": "T1"}],
}
DOCCANO_ENTITIES = [
    {"id": 7, "start_offset": 3, "end_offset": 5, "label": "症状"},
    {"id": 9, "start_offset": 7, "end_offset": 9, "label": "检查"},
]
RECORDS_WITH_RELATIONS = [
    [{"data": {"ner": TEXT}, "annotations": [{"result": LABEL_STUDIO_RESULTS}, {"result": [], "was_cancelled": True}]}],
    [
        {
            "data": {"text": TEXT, "ward": "1"},
            "annotations": [{"result": LABEL_STUDIO_RESULTS, "ground_truth": True}, {"result": []}],
        },
        {"data": {"text": "未标"}},
    ],
    {
        "text": TEXT,
        "entities": DOCCANO_ENTITIES,
        "relations": [{"id": 1, "from_id": 9, "to_id": 7, "type": "TeAS"}],
        "Comments": [],
    },
    {"paragraphs": [{"sentences": [DIAKG_SENTENCE]}]},
]
RECORDS_WITHOUT_RELATIONS = [
    {"text": TEXT, "label": [[3, 5, "症状"], [7, 9, "检查"]]},
    [{"text": TEXT, "annotation_id": 1, "label": [item["value"] for item in LABEL_STUDIO_RESULTS[1:]]}],
    {
        "originalText": TEXT,
        "entities": [
            {"start_pos": mention.start, "end_pos": mention.end, "label_type": mention.label}
            for mention in DOCUMENT.mentions
        ],
    },
    {
        "text": TEXT,
        "mention_data": [
            {"mention": "发热", "offset": "2", "label": "症状"},
            {"mention": "CT", "offset": "6", "type": "检查"},
        ],
    },
]


@pytest.mark.parametrize("record", RECORDS_WITH_RELATIONS + RECORDS_WITHOUT_RELATIONS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_read_documents_parses_each_json_format(read_content, record, encoding):
    [document] = read_content(record, "data.json", encoding)
    assert (document.text, document.mentions) == (TEXT, DOCUMENT.mentions)
    assert document.relations == (DOCUMENT.relations if record in RECORDS_WITH_RELATIONS else [])


def test_read_documents_parses_every_brat_line_type(tmp_path, read_content):
    (tmp_path / "a.txt").write_bytes("查CT\r\n无左、右痛".encode())
    lines = [
        "R1\tTeAS Arg1:T2 Arg2:T1\t", "T1\tsymptom 6 7;9 10\t左 痛", "T2\ttest 1 3\tCT", "A1\tAssertion T1 absent",
        "A2\tSure T2", "#1\tAnnotatorNotes T1\t备注", "E1\ttest:T2", "N1\tReference T1 ICD:R52\t痛", "*\tEquiv T1 T2",
    ]  # fmt: skip
    [document] = read_content("\r\n".join(lines), "a.ann")
    assert document.mentions == [Mention(1, 3, "test"), Mention(6, 10, "symptom", "absent")]
    assert document.relations == [Relation(0, 1, "TeAS")]
    assert read_documents([tmp_path, tmp_path / "a.txt"]) == [document]


def test_read_documents_uses_provided_encoding(tmp_path):
    path = tmp_path / "data.conll"
    path.write_bytes("發 B-s\n熱 I-s\n".encode("big5"))
    assert get_labelled_texts(read_documents([path], "big5")) == [("發熱", "s")]


@pytest.mark.parametrize(
    "tags",
    [
        "B-s I-s I-s B-s O",
        "B-s I-s E-s B-s O",
        "B-s I-s E-s S-s O",
        "B_s M_s E_s S_s O",
        "B-s I-s L-s U-s O",
        "I-s I-s I-s B-s O",
        "s-B s-I s-I s-B O",
    ],
)
def test_read_documents_parses_each_conll_scheme(read_content, tags):
    sentence = "".join(f"{token} n {tag}\r\n" for token, tag in zip("右腹痛咳。", tags.split(), strict=True))
    documents = read_content(f"{sentence}\r\n\r\n{sentence}")
    assert [document.text for document in documents] == ["右腹痛咳。"] * 2
    assert get_labelled_texts(documents) == [("右腹痛", "s"), ("咳", "s")] * 2


def test_read_documents_parses_conll_word_and_space_tokens(read_content):
    [document] = read_content("-DOCSTART- -X- O\n\n查 O\n  O\nMurphy B-s\nsign I-s\n\n头颅 B-t\nC I-t\nT I-t\n")
    assert document.text == "查 Murphy sign\n头颅CT"
    assert get_labelled_texts([document]) == [("Murphy sign", "s"), ("头颅CT", "t")]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (
            '{"text":"发热","label":[]}\n\n{"text":"发热","label":[[1,3,"s"]]}',
            r"data\.txt, line 3: offsets 1-3 are not a valid span",
        ),
        (
            {"text": "发热", "mention_data": [{"mention": "发", "offset": 1, "label": "s"}]},
            "contain “热”; expected “发”",
        ),
        (
            [{"data": {"text": TEXT}, "annotations": [{"result": LABEL_STUDIO_RESULTS[:2]}]}],
            "item 1: the relation TeAS refers to the undefined mention b",
        ),
        ([{"data": {"text": TEXT}, "predictions": [{"result": LABEL_STUDIO_RESULTS}]}], "only unsubmitted tasks"),
        ('{"text":"发热","label":[]}\n{"text":', "line 2: not JSON"),
        ("[" * 100_000, "nested too deeply"),
        ({"text": "发热", "patient_id": "1"}, "--prelabel"),
        ({"originalText": "发热", "entities": [{"start_pos": 0}]}, r"line 1: entities\.0\.end_pos"),
        ("发 B-s\n热 I-s\n咳 X\n", "line 3: expected a token"),
        ("患者发热。", "is not brat"),
        ("", "no labelled note"),
        ("# 科 | 记录 | 节\n{发热|x}", "line 2: a mention is not of the form"),
        ("# 科 | 记录 | 节\n{发热|s1}{CT|t2} @TeAS 1>2", "line 2: TeAS 1>2 links entity types"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_read_documents_reports_error_with_location(read_content, content, expected_message):
    with pytest.raises(YibiError, match=expected_message):
        read_content(content)


def test_read_documents_reports_all_invalid_brat_offsets(tmp_path, read_content):
    (tmp_path / "a.txt").write_bytes("一\r\n发热咳嗽".encode())
    with pytest.raises(YibiError, match=r"a\.ann, line 1: .*\n?.*CRLF line endings.*\n.*a\.ann, line 2"):
        read_content("T1\ts 2 4\t发热\nT2\ts 4 6\t咳嗽\n", "a.ann")


def test_validation_reports_overlaps_and_unknown_labels(read_content):
    documents = read_content({"text": "2型糖尿病", "label": [[0, 2, "分型"], [0, 5, "疾病"]]})
    assert find_overlaps(documents)[0].endswith("data.txt, line 1: “2型” at 0-2 overlaps “2型糖尿病” at 0-5")
    assert "line 1: “2型” at 0-2 has the unknown label 分型" in find_unknown_labels(documents, ["疾病"])[0]
    assert get_labelled_texts([documents[0].remove_overlaps()]) == [("2型糖尿病", "疾病")]
    assert "overlaps" in find_unsupported_features(documents, "bio")[0]


@st.composite
def generate_document(draw):
    """Draw a document with arbitrary mentions, assertions and relations."""
    text = "患者" + draw(st.text('发热咳嗽CT1😀𠮷，。"<& \t\n', max_size=30))
    non_space_offsets = [offset for offset, character in enumerate(text) if not character.isspace()]
    spans = draw(
        st.sets(
            st.tuples(st.sampled_from(non_space_offsets), st.sampled_from(non_space_offsets)).map(
                lambda offsets: (min(offsets), max(offsets) + 1)
            ),
            max_size=5,
        )
    )
    assertion = st.sampled_from([None, "present", "absent"])
    mentions = [Mention(*span, draw(st.sampled_from(["症状", "test"])), draw(assertion)) for span in sorted(spans)]
    relations = [Relation(*pair, "r") for pair in permutations(range(len(mentions)), 2) if draw(st.booleans())]
    return Document("", text, mentions, relations).sort_mentions()


def write_and_read_document(document, format_name):
    """Write `document` in `format_name`, and return the document read from the output with its id cleared."""
    with TemporaryDirectory() as directory:
        write_documents([document], format_name, Path(directory) / "out")
        [restored_document] = read_documents([Path(directory) / "out"])
    return replace(restored_document, id="")


@pytest.mark.parametrize("format_name", ["brat", "label-studio", "doccano"])
@given(generate_document())
def test_write_documents_round_trips(format_name, document):
    expected_mentions = (
        [replace(mention, assertion=None) for mention in document.mentions]
        if format_name == "doccano"
        else document.mentions
    )
    assert write_and_read_document(document, format_name) == replace(document, mentions=expected_mentions)


@pytest.mark.parametrize("scheme", ["bio", "bieo", "bioes"])
@given(generate_document())
def test_conll_round_trips_except_whitespace_and_overlaps(scheme, document):
    restored_document = write_and_read_document(document, scheme)
    assert "".join(restored_document.text.split()) == "".join(document.text.split())
    expected = get_labelled_texts([document.remove_overlaps()])
    assert [(mention_text.split(), label) for mention_text, label in get_labelled_texts([restored_document])] == [
        (mention_text.split(), label) for mention_text, label in expected
    ]


@pytest.mark.parametrize(("scheme", "tags"), [("bio", "BIIB"), ("bieo", "BIEB"), ("bioes", "BIES")])
def test_write_documents_uses_tags_of_scheme(tmp_path, scheme, tags):
    [path] = write_documents(
        [Document("", "右腹痛咳", [Mention(0, 3, "s"), Mention(3, 4, "s")])], scheme, tmp_path / "out"
    )
    assert path.read_text(encoding="utf-8").split()[3::2] == [f"{tag}-s" for tag in tags]


def test_label_studio_configuration_lists_and_escapes_labels(tmp_path):
    _, configuration_path = write_documents(
        [DOCUMENT.rename_labels({"症状": '<"&'})], "label-studio", tmp_path / "tasks.json"
    )
    view = ElementTree.parse(configuration_path)
    assert [tag.get("value") for tag in [*view.iter("Label"), *view.iter("Relation")]] == ['<"&', "检查", "TeAS"]


def test_doccano_entity_ids_are_unique_within_file(tmp_path):
    [path] = write_documents([DOCUMENT, DOCUMENT], "doccano", tmp_path / "out.jsonl")
    examples = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    assert [entity["id"] for example in examples for entity in example["entities"]] == [0, 1, 2, 3]
    assert [document.relations for document in read_documents([path])] == [DOCUMENT.relations] * 2


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ('{"text": "咳\\ud842", "label": []}', "invalid character .* at offset 1"),
        ('{"text": "咳", "label": [[0, 1, "\\u0000"]]}', "has no label"),
        ("# 内科|主诉 {咳|s}", "no text follows"),
    ],
)
def test_read_documents_rejects_unserializable_content(read_content, content, expected_message):
    with pytest.raises(YibiError, match=expected_message):
        read_content(content)


@pytest.mark.parametrize("heading", [" # 内科|主诉", "# 内\u2028科|主诉"])
def test_read_documents_accepts_heading_with_unusual_whitespace(read_content, heading):
    assert get_labelled_texts(read_content(f"{heading}\n无{{发热|s}}。")) == [("发热", "symptom")]


def test_write_documents_does_not_overwrite_files(tmp_path):
    (tmp_path / "000001.ann").write_text("manual annotations")
    with pytest.raises(YibiError, match="already exists"):
        write_documents([DOCUMENT], "brat", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["manual annotations"]
