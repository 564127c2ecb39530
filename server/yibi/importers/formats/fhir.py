"""Reader for the notes in FHIR R4 Composition, DocumentReference and DiagnosticReport resources."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import replace

from yibi.core.errors import YibiError
from yibi.fhir.bundles import LocatedResource, to_relative_url, walk_resources
from yibi.fhir.code_systems import ID_ROLES_BY_OID, ID_ROLES_BY_TYPE_CODE, LOINC_SECTION_NAMES
from yibi.fhir.models import (
    Attachment,
    Bundle,
    CompositionSection,
    HumanName,
    IdentifiedReference,
    Identifier,
    JsonObject,
    NoteResource,
    PatientIdentity,
    Reference,
    Resource,
)
from yibi.importers.context import NO_TEXT_REASON, ImportContext, MetadataFields, RawRecord, RecordReader
from yibi.importers.field_names import (
    ID_ROLES,
    NOTE_ID_ROLE,
    OTHER_PERSON_ROLE,
    STAFF_ROLE,
    UNTYPED_ID_ROLE,
    get_field_role,
    parse_section_name,
)
from yibi.importers.files import InputFile
from yibi.importers.formats import html, pdf, signatures, text, word, xml_documents

type _ResourceIndex = ChainMap[str, JsonObject]

_NOTE_RESOURCE_TYPES = ("Composition", "DocumentReference", "DiagnosticReport")
READERS_BY_MEDIA_TYPE: dict[str, RecordReader] = {
    "text/plain": text.read_records,
    "text/html": html.read_records,
    "application/xhtml+xml": html.read_records,
    "text/xml": xml_documents.read_records,
    "application/xml": xml_documents.read_records,
    "application/hl7-v3+xml": xml_documents.read_records,
    "application/pdf": pdf.read_records,
    "application/rtf": word.read_records,
    "text/rtf": word.read_records,
    "application/msword": word.read_records,
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": word.read_records,
}


def read_pending_resources(context: ImportContext) -> Iterator[tuple[str, RawRecord]]:
    """Yield `(file_name, record)` for the notes in `context.pending_resources`.

    All resources of an import are read together, because a bulk export stores patients and notes in separate files.
    """
    groups = [list(walk_resources(root.json_object, Bundle.parse_leniently)) for root in context.pending_resources]
    local_indexes = [_build_index(resources) for resources in groups]
    global_index = {url: json_object for local_index in local_indexes for url, json_object in local_index.items()}
    for root, resources, local_index in zip(context.pending_resources, groups, local_indexes, strict=True):
        # IDs may be local to a Bundle, so its entries take precedence.
        index = ChainMap(local_index, global_index)
        for json_object, _, entry_numbers in resources:
            if json_object.get("resourceType") in _NOTE_RESOURCE_TYPES:
                source_location = root.source_location + "".join(f", entry {number}" for number in entry_numbers)
                for record in _read_note(NoteResource.parse_leniently(json_object), source_location, index, context):
                    yield root.file_name, record


def _build_index(resources: Iterable[LocatedResource]) -> dict[str, JsonObject]:
    """Return `resources` keyed by both their full URL and their relative URL."""
    return {
        url: json_object
        for json_object, full_url, _ in resources
        for url in (full_url, Resource.parse_leniently(json_object).relative_url)
        if url
    }


def _read_note(
    resource: NoteResource, source_location: str, index: _ResourceIndex, context: ImportContext
) -> Iterator[RawRecord]:
    """Yield the sections and the attachment or conclusion of `resource`, resolving references through `index`."""
    if resource.is_retracted:
        context.skip_record(source_location, "the note is entered in error, superseded or cancelled.")
        return
    index = index.new_child({f"#{Resource.parse_leniently(child).id}": child for child in resource.contained})
    fields = [
        ("note_type", resource.type.get_display_text() or resource.title or resource.code.get_display_text()),
        ("department", resource.context.practice_setting.get_display_text()),
        (NOTE_ID_ROLE, resource.id and f"{resource.resource_type}/{resource.id}"),
        *_extract_patient_fields(resource.subject, index),
        *((STAFF_ROLE, name) for name in _extract_staff_names(resource, index)),
    ]
    fields = [(role, value) for role, value in fields if value]
    # The fields count toward the budget even if the resource has no text.
    context.consume_character_budget(RawRecord(source_location, "", fields))
    yield from _read_sections(resource.section, source_location, fields, "")
    attachments = [*(content.attachment for content in resource.content), *resource.presented_form]
    attachment_records = _read_attachments(attachments, source_location, index, context)
    yield from (replace(record, fields=fields + record.fields) for record in attachment_records)
    if not attachment_records and resource.conclusion:
        yield RawRecord(source_location, resource.conclusion, [("section", "检查结论"), *fields])
    elif not attachments and not resource.section:
        context.skip_record(source_location, NO_TEXT_REASON)


def _extract_staff_names(resource: NoteResource, index: _ResourceIndex) -> Iterator[str]:
    """Yield the names of the people who wrote or signed `resource`, resolving references through `index`."""
    attesters = (attester.party for attester in resource.attester)
    for reference in (
        *resource.author,
        *resource.authenticator,
        *resource.performer,
        *resource.results_interpreter,
        *attesters,
    ):
        json_object = _resolve_reference(reference.reference, index)
        if isinstance(practitioner := json_object.get("practitioner"), dict):  # A PractitionerRole.
            reference = Reference.parse_leniently(practitioner)
            json_object = _resolve_reference(reference.reference, index)
        if not to_relative_url(reference.reference).startswith(("Organization/", "Device/")):
            yield from [reference.display, *_format_names(PatientIdentity.parse_leniently(json_object).name)]


def _read_sections(
    sections: Iterable[CompositionSection], source_location: str, fields: MetadataFields, parent_name: str
) -> Iterator[RawRecord]:
    """Yield a record with `fields` for each of `sections` and its subsections. Unknown ones inherit `parent_name`."""
    for section in sections:
        loinc_name = next(filter(None, (LOINC_SECTION_NAMES.get(coding.code) for coding in section.code.coding)), None)
        section_name = parse_section_name(section.title) or loinc_name or parent_name or section.title
        if section.text.status != "empty":
            section_text = html.extract_html_text(section.text.div, source_location)
            yield RawRecord(source_location, section_text, [("section", section_name), *fields])
        yield from _read_sections(section.section, source_location, fields, section_name)


def _read_attachments(
    attachments: list[Attachment], source_location: str, index: _ResourceIndex, context: ImportContext
) -> list[RawRecord]:
    """Return the records of the `attachments` in the first readable media type, and report the unreadable ones.

    Attachments of different types are renditions of one document, and those of the same type are its parts.
    """
    records: list[RawRecord] = []
    error_messages, selected_media_type = [], None
    for attachment in attachments:
        if not attachment.data:
            attachment = Attachment.parse_leniently(_resolve_reference(attachment.url, index))
        if selected_media_type in (None, attachment.media_type):
            try:
                records += _read_attachment(attachment, source_location, context)
                selected_media_type = attachment.media_type if records else None
            except YibiError as error:
                error_messages.append((attachment.media_type, str(error)))
    context.skip_messages += [
        message for media_type, message in error_messages if selected_media_type in (None, media_type)
    ]
    if attachments and not records and not error_messages:
        context.skip_record(source_location, NO_TEXT_REASON)
    return records


def _read_attachment(attachment: Attachment, source_location: str, context: ImportContext) -> list[RawRecord]:
    """Return the records in `attachment`. Raise a `YibiError` that names `source_location` if it is unreadable."""
    data = attachment.decode_bytes(f"{source_location}: the attachment's data")
    # A Binary resource is stored once, but any number of notes can reference it.
    context.remaining_characters -= len(data)
    context.consume_character_budget(RawRecord(source_location, "", []))
    read_records = signatures.find_reader(data) or READERS_BY_MEDIA_TYPE.get(attachment.media_type or "text/plain")
    if not data or not read_records:
        raise YibiError(
            f"{source_location}: the attachment is only a link, or is not text, HTML, XML, RTF, Word or PDF."
        )
    input_file = InputFile.from_bytes(source_location, data)
    return list(
        read_records(replace(input_file, encoding=context.options.encoding, charset=attachment.charset), context)
    )


def _extract_patient_fields(subject: IdentifiedReference, index: _ResourceIndex) -> MetadataFields:
    """Return the IDs, names, phone numbers and addresses of `subject` and of the Patient that it has in `index`."""
    json_object = _resolve_reference(subject.reference, index)
    if json_object.get("resourceType", "Patient") != "Patient":
        return []
    patient = PatientIdentity.parse_leniently(json_object)
    identifiers = patient.identifier + subject.identifier
    fields = [(_get_id_role(identifier), identifier.value) for identifier in identifiers]
    # A urn:uuid or the ID of a contained Patient may be generated per document, so it does not identify a patient.
    if not identifiers and (relative_url := to_relative_url(subject.reference)).startswith("Patient/"):
        fields.append((UNTYPED_ID_ROLE, relative_url.removeprefix("Patient/")))
    fields += [("姓名", name) for name in [*_format_names(patient.name), subject.display]]
    fields += [(OTHER_PERSON_ROLE, name) for contact in patient.contact for name in _format_names(contact.name)]
    for person in patient, *patient.contact:
        fields += [("电话", contact_point.value) for contact_point in person.telecom]
        fields += [("地址", line) for address in person.address for line in (address.text, *address.line)]
    return fields


def _get_id_role(identifier: Identifier) -> str:
    """Return the ID role of `identifier` from its type code, OID or type name, or else `UNTYPED_ID_ROLE`."""
    roles = [
        *(ID_ROLES_BY_TYPE_CODE.get(coding.code) for coding in identifier.type.coding),
        ID_ROLES_BY_OID.get(identifier.system.removeprefix("urn:oid:")),
        get_field_role(identifier.type.get_display_text()),
    ]
    return next((role for role in roles if role and role in ID_ROLES), UNTYPED_ID_ROLE)


def _format_names(names: Iterable[HumanName]) -> list[str]:
    """Return each of `names` both as its `text` and as the family name followed by the given names."""
    return [full_name for name in names for full_name in (name.text, name.family + "".join(name.given))]


def _resolve_reference(reference: str, index: _ResourceIndex) -> JsonObject:
    """Return the resource in `index` for the absolute or relative `reference`, or an empty object."""
    return index.get(reference) or index.get(to_relative_url(reference)) or {}
