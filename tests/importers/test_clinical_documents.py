"""The entries of CDA documents, and the attachments and authors of FHIR resources."""

import base64

import pytest
from tests.support.export_builders import (
    build_cda,
    build_fhir_bundle,
    build_fhir_document,
    build_pdf,
    build_rtf,
    draw_pdf_lines,
    escape_rtf,
    read_sections,
    read_texts,
)


def build_observation(name, text="", data_type="ST", attributes="", statement_attributes=""):
    value = f'<value xsi:type="{data_type}" {attributes}>{text}</value>'
    return f'<observation {statement_attributes}><code displayName="{name}"/>{value}</observation>'


def build_cda_section(section_code, statements, patient_xml=""):
    entries = "".join(f"<entry>{statement}</entry>" for statement in statements)
    section = f'<component><section><code code="{section_code}"/><text/>{entries}</section></component>'
    return build_cda("10231", {}, patient_xml).replace("</structuredBody>", f"{section}</structuredBody>")


MEDICATION_XML = (
    '<substanceAdministration><routeCode displayName="口服"/><doseQuantity value="100" unit="mg"/><consumable>'
    "<manufacturedProduct><manufacturedLabeledDrug><name>阿司匹林</name></manufacturedLabeledDrug></manufacturedProduct>"
    "</consumable></substanceAdministration>"
)


@pytest.mark.parametrize(
    ("section_code", "statement", "expected_section", "expected_text"),
    [
        ("11348-0", build_observation("过敏史", "青霉素过敏"), "既往史", "青霉素过敏"),
        ("11348-0", build_observation("输血史", "无"), "既往史", "输血史：无"),
        ("11348-0", build_observation("传染性标志", "", "BL", 'value="false"'), "既往史", "传染性：否"),
        (
            "11348-0",
            build_observation("", "高血压病史", statement_attributes='negationInd="true"'),
            "既往史",
            "无高血压病史",
        ),
        ("29545-1", build_observation("体温", "", "PQ", 'value="36.5" unit="℃"'), "体格检查", "体温：36.5℃"),
        ("", build_observation("出院诊断-西医诊断编码", "", "CD", 'code="J18" displayName="肺炎"'), "出院诊断", "肺炎"),
        ("", build_observation("检查报告结果-主观提示", "肺结节"), "检查结论", "肺结节"),
        ("", build_observation("会诊目的", "协助诊治"), "其他", "会诊目的：协助诊治"),
        ("18776-5", MEDICATION_XML, "诊疗计划", "阿司匹林 100mg 口服"),
        ("8724-7", '<procedure><code displayName="阑尾切除术"/></procedure>', "手术经过", "阑尾切除术"),
    ],
)
def test_cda_reader_reads_entry(write_export, section_code, statement, expected_section, expected_text):
    path = write_export("a.xml", build_cda_section(section_code, [statement]))
    assert read_sections(path) == [("10231", expected_section, expected_text)]


def test_cda_reader_masks_people_and_employer_in_entries():
    statements = [
        build_observation("抢救记录", "在青禾纺织厂晕倒，闻人岚按压，邝思齐插管。"),
        build_observation("参加抢救人员名单", "闻人岚、邝思齐"),
        build_observation("病理号", "P2026001"),
    ]
    patient_xml = "<patient><employerOrganization><name>青禾纺织厂</name></employerOrganization></patient>"
    texts, _ = read_texts("a.xml", build_cda_section("", statements, patient_xml))
    assert texts == ["在〔单位〕晕倒，〔姓名〕按压，〔姓名〕插管。"]


def build_unstructured_cda(data):
    text = f'<text mediaType="application/pdf" representation="B64">{base64.b64encode(data).decode()}</text>'
    body = f"<nonXMLBody>{text}</nonXMLBody>"
    return build_cda("10231", {}).replace("<structuredBody></structuredBody>", body)


def test_unreadable_attachment_is_reported_and_others_are_read():
    documents = [
        build_fhir_document("1", build_unstructured_cda(b"%PDF-"), "text/xml"),
        build_fhir_document("1", "<a>", "text/xml"),
        {"resourceType": "DocumentReference", "content": [{"attachment": {"data": "*"}}]},
        {"resourceType": "DiagnosticReport"},
        build_fhir_document("1", build_unstructured_cda(build_pdf([draw_pdf_lines(["发热。"])])), "text/xml"),
        build_fhir_document("1", build_rtf(escape_rtf("咳嗽。")), "application/octet-stream"),
    ]
    texts, messages = read_texts("a.json", build_fhir_bundle(documents))
    assert texts == ["发热。", "咳嗽。"]
    assert [f"entry {number}" in message for number, message in enumerate(messages, 1)] == [True] * 4


def test_fhir_reader_reads_all_parts_of_first_readable_rendition():
    renditions = [
        ("%PDF-", "application/pdf"),
        ("咳嗽。", "text/plain"),
        ("发热。", "text/plain"),
        ("咳嗽。", "text/html"),
    ]
    content = [build_fhir_document("1", *rendition)["content"][0] for rendition in renditions]
    bundle = build_fhir_bundle([{"resourceType": "DocumentReference", "content": content}])
    assert read_texts("a.json", bundle) == (["咳嗽。", "发热。"], [])


def test_fhir_reader_masks_referenced_practitioners():
    resources = [
        {"resourceType": "Practitioner", "id": "d", "name": [{"family": "闻人", "given": ["岚"]}]},
        {"resourceType": "PractitionerRole", "id": "r", "practitioner": {"reference": "Practitioner/d"}},
        build_fhir_document(
            "1",
            "闻人岚与邝思齐在呼吸科查房。",
            author=[{"reference": "PractitionerRole/r"}, {"reference": "Organization/o", "display": "呼吸科"}],
            authenticator={"display": "邝思齐"},
        ),
    ]
    assert read_texts("a.json", build_fhir_bundle(resources))[0] == ["〔姓名〕与〔姓名〕在呼吸科查房。"]
