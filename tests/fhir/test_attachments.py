"""Test the conversion of FHIR attachments to notes."""

import pytest
from tests.support.fhir_resources import build_attachment, build_document, convert_resources, convert_with_warnings

from yibi.core.models import MAX_TEXT_LENGTH

CDA_DOCUMENT = """<ClinicalDocument xmlns="urn:hl7-org:v3"><component><structuredBody><component><section>
<title>既往史</title><text>对磺胺过敏。</text></section></component></structuredBody></component></ClinicalDocument>"""
TEXT_ATTACHMENT = build_attachment("text/plain", "对磺胺过敏。".encode())
PDF_ATTACHMENT = build_attachment("application/pdf", b"%PDF-1.7")


@pytest.mark.parametrize(
    ("content_type", "data", "expected_section"),
    [
        ("text/html", "<style>p{}</style><p>对<b>磺胺</b><del>不</del>过敏。</p>".encode(), None),
        ("TEXT/HTML; charset=Big5", "<p>&#23545;磺胺&#36807;敏。</p>".encode("big5"), None),
        ("application/xhtml+xml", '<meta charset="gbk"/><p>对磺胺过敏。</p>'.encode("gbk"), None),
        ("text/plain;charset=utf-16be", "对磺胺过敏。".encode("utf-16-be"), None),
        ("application/xml", CDA_DOCUMENT.encode(), "既往史"),
    ],
)
def test_readable_formats_become_notes(content_type, data, expected_section):
    notes = convert_resources([build_document(build_attachment(content_type, data))]).notes
    assert [(note.section, note.text) for note in notes] == [(expected_section, "对磺胺过敏。")]


def test_alternative_formats_of_one_document_are_read_once():
    html_attachment = build_attachment("text/html", "<p>对磺胺过敏。</p>".encode())
    assert len(convert_resources([build_document(PDF_ATTACHMENT, TEXT_ATTACHMENT, html_attachment)]).notes) == 1


def test_shared_binary_is_read_once():
    document = build_document({"url": "https://ehr.example/fhir/Binary/b"})
    patient = convert_resources([document, document, {"resourceType": "Binary", "id": "b", **TEXT_ATTACHMENT}])
    assert [note.text for note in patient.notes] == ["对磺胺过敏。"]


@pytest.mark.parametrize(
    "attachment",
    [
        PDF_ATTACHMENT,
        {"contentType": "text/plain", "url": "Binary/missing"},
        {"contentType": "text/plain", "data": "YWJj-_-_YWJj"},
        build_attachment("text/plain", b"\xff\x00\x81"),
        build_attachment("application/xml", b"<ClinicalDocument>"),
        build_attachment("application/vnd.openxmlformats-officedocument.wordprocessingml.document", b"PK\x03\x04"),
    ],
)
def test_unreadable_attachment_gives_warning_and_keeps_other_notes(attachment):
    patient, codes = convert_with_warnings([build_document(attachment), build_document(TEXT_ATTACHMENT)])
    assert ([note.text for note in patient.notes], codes) == (["对磺胺过敏。"], ["attachment_unreadable"])


def test_notes_are_sorted_oldest_first():
    documents = [
        build_document(TEXT_ATTACHMENT, description="乙", date="2026-03-02T08:00:00Z"),
        build_document(TEXT_ATTACHMENT | {"creation": "2020-01-01"}, type={"text": "甲"}, date="2026-03-03T08:00:00Z"),
    ]
    assert [note.note_type for note in convert_resources(documents).notes] == ["甲", "乙"]


def test_long_attachment_is_split_at_sentence_boundary():
    text = "今日无不适主诉。" * (MAX_TEXT_LENGTH // 7) + "对磺胺过敏。"
    notes = convert_resources([build_document(build_attachment("text/plain", text.encode()))]).notes
    assert [note.text[-1] for note in notes] == ["。", "。"]
    assert "".join(note.text for note in notes) == text
