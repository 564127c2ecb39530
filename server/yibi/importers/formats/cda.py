"""Reader for HL7 CDA R2 documents, such as the shared documents of WS/T 500."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from yibi.core.files import decode_base64
from yibi.fhir.code_systems import DEPARTMENT_OID, ID_ROLES_BY_OID, LOINC_SECTION_NAMES
from yibi.importers.context import ImportContext, MetadataFields, RawRecord
from yibi.importers.field_names import NOTE_ID_ROLE, OTHER_PERSON_ROLE, STAFF_ROLE, UNTYPED_ID_ROLE, parse_section_name
from yibi.importers.files import InputFile, UnreadableContentError
from yibi.importers.formats import signatures
from yibi.importers.formats.cda_entries import (
    NARRATIVE_DIALECT,
    extract_entry_texts,
    get_code_attribute,
    get_personal_role,
)
from yibi.importers.formats.markup import Element, get_local_name

ROOT_TAG = "ClinicalDocument"


def read_document(document: Element, input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield a record for the unstructured body and for each section of `document`, the root of `input_file`."""
    for deleted_content in document.iterfind(".//{*}content[@revised='delete']"):
        deleted_content.set("hidden", "")
    fields = [
        ("note_type", document.findtext("{*}title") or ""),
        (NOTE_ID_ROLE, _get_note_id(document)),
        *_extract_patient_fields(document),
        *_extract_context_fields(document),
    ]
    for body in document.iterfind("{*}component/{*}nonXMLBody/{*}text"):
        for record in _read_unstructured_body(body, input_file, context):
            yield replace(record, fields=fields + record.fields)
    for section in document.iter("{*}section"):
        source_location = f"{input_file.name}, line {section.sourceline}"
        for section_name, text in _extract_section_texts(section):
            yield RawRecord(source_location, text, [("section", section_name), *fields])
        if section.find("{*}entry//{*}value[@representation='B64']") is not None:
            context.skip_record(source_location, "the section has a base64 entry, such as an image.")


def _get_note_id(document: Element) -> str:
    """Return the ID that all versions of `document` share, or an empty string.

    Exporters often copy one `id` from a sample into every document, so without a `setId` the time must be equal too.
    """
    creation_time = "".join(element.get("value", "") for element in document.iterfind("{*}effectiveTime"))
    for tag, qualifier in ("setId", ""), ("id", creation_time):
        element = document.find(f"{{*}}{tag}")
        if element is not None and (extension := element.get("extension")):
            return f"{element.get('root', '')}/{extension}/{qualifier}"
    return ""


def _extract_patient_fields(document: Element) -> MetadataFields:
    """Return the names and IDs of the patient of `document`."""
    patient_role = document.find("{*}recordTarget/{*}patientRole")
    if patient_role is None:
        return []
    fields = [("姓名", _join_text(name)) for name in patient_role.iterfind("{*}patient/{*}name")]
    for id_element in [*patient_role.iterfind("{*}id"), *patient_role.iterfind("{*}patient/{*}id")]:
        if not id_element.get("nullFlavor"):
            role = ID_ROLES_BY_OID.get(id_element.get("root", ""), UNTYPED_ID_ROLE)
            fields.append((role, id_element.get("extension", "")))
    return fields


def _extract_context_fields(document: Element) -> Iterator[tuple[str, str]]:
    """Yield `(role, value)` for the department and for each name, address and phone number in `document`."""
    tags = "name", "addr", "telecom", "wholeOrganization", "providerOrganization", "observation"
    for element in document.iter(*(f"{{*}}{tag}" for tag in tags)):
        tag, parent = get_local_name(element), element.getparent()
        parent_tag = "" if parent is None else get_local_name(parent)
        if tag == "addr":
            yield "地址", _join_text(element)
            yield from (("地址", _join_text(part)) for part in element if len(_join_text(part)) > 2)
        elif tag == "telecom":
            yield "电话", element.get("value", "").removeprefix("tel:")
        elif tag == "name" and parent_tag.endswith(("Person", "subject")):
            yield STAFF_ROLE if parent_tag == "assignedPerson" else OTHER_PERSON_ROLE, _join_text(element)
        elif tag == "name" and parent_tag == "employerOrganization":
            yield "单位", _join_text(element)
        elif tag.endswith("Organization") and element.find(f"{{*}}id[@root='{DEPARTMENT_OID}']") is not None:
            yield "department", element.findtext("{*}name") or ""
        elif tag == "observation" and (role := get_personal_role(element)):
            yield role, element.findtext("{*}value") or ""


def _extract_section_texts(section: Element) -> list[tuple[str, str]]:
    """Return `(section_name, text)` pairs for the narrative of `section`, or for its entries if it has none.

    WS/T 500 documents usually leave the narrative empty, or repeat the title in it.
    """
    title = (section.findtext("{*}title") or "").strip().removesuffix("章节")
    section_name = parse_section_name(title) or LOINC_SECTION_NAMES.get(get_code_attribute(section, "code")) or title
    narrative = "\n".join(map(NARRATIVE_DIALECT.extract_text, section.iterfind("{*}text")))
    if narrative.removesuffix("章节") not in ("", title, section_name):
        return [(section_name, narrative)]
    return extract_entry_texts(section, section_name)


def _read_unstructured_body(body: Element, input_file: InputFile, context: ImportContext) -> Iterable[RawRecord]:
    """Return the records in `body`, the text element of a nonXMLBody in `input_file`."""
    source_name = f"{input_file.name}: the nonXMLBody"
    is_base64 = body.get("representation") == "B64"
    data = decode_base64(body.text or "", source_name) if is_base64 else (body.text or "").encode()
    body_file = replace(input_file, name=source_name, data=data, charset=body.get("charset"))
    if read_records := signatures.find_reader(data):
        return read_records(body_file, context)
    if body.get("mediaType", "text/plain") not in ("text/plain", "text/html") or body.get("compression"):
        raise UnreadableContentError(f"{source_name} is compressed, or is not text, HTML, RTF, Word or PDF.")
    return [RawRecord(input_file.name, body_file.decode_text(), [])]


def _join_text(element: Element) -> str:
    """Return the stripped text nodes of `element` concatenated, or an empty string for a comment."""
    return "".join(str(fragment).strip() for fragment in element.itertext()) if get_local_name(element) else ""
