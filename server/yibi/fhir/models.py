"""The FHIR R4 data types, and the resources that an import reads."""

import re
from typing import Any, Self, get_args, get_origin

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from yibi.core.files import decode_base64, decode_text
from yibi.core.models import RequestModel
from yibi.fhir.code_systems import RETRACTED_STATUSES

type JsonObject = dict[str, Any]

_CHARSET_PATTERN = re.compile(r""";\s*charset\s*=\s*["']?([\w.:-]{1,40})""", re.IGNORECASE)
_HAN_PATTERN = re.compile("[\u3400-\u9fff]")


class Element(RequestModel):
    """Base class of all FHIR types. Unknown fields are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, str_max_length=None, frozen=True)

    @classmethod
    def parse_leniently(cls, json_object: JsonObject) -> Self:
        """Return the model for `json_object`, correcting cardinalities and dropping values of the wrong type.

        Exports mix FHIR versions, in which a field may be either a single value or a list.
        """
        values = {}
        for field in cls.model_fields.values():
            if field.alias is None or (value := json_object.get(field.alias)) is None:
                continue
            is_repeated = get_origin(field.annotation) is tuple
            item_type = get_args(field.annotation)[0] if is_repeated else field.annotation
            if items := _coerce_items(value if isinstance(value, list) else [value], item_type):
                values[field.alias] = items if is_repeated else items[0]
        return cls.model_validate(values)


def _coerce_items(items: list[object], item_type: object) -> list[object]:
    """Return the `items` that convert to `item_type`, which is an `Element` subclass, `JsonObject` or a string type."""
    if item_type is JsonObject:
        return [item for item in items if isinstance(item, dict)]
    if isinstance(item_type, type) and issubclass(item_type, Element):
        return [item_type.parse_leniently(item) for item in items if isinstance(item, dict)]
    return [str(item) for item in items if isinstance(item, str | int)]


class Coding(Element):
    system: str = ""
    code: str = ""
    display: str = ""


class CodeableConcept(Element):
    coding: tuple[Coding, ...] = ()
    text: str = ""

    def get_display_text(self) -> str:
        """Return the first of `get_display_texts`, or an empty string if there is none."""
        return next(iter(self.get_display_texts()), "")

    def get_display_texts(self) -> list[str]:
        """Return `text` and the codings' displays, Chinese first. The order of `coding` has no meaning.

        Codings translate one another, so displays in other languages are omitted if one is in Chinese.
        """
        displays = [coding.display.strip() for coding in self.coding]
        texts = [self.text.strip(), *(list(filter(_HAN_PATTERN.search, displays)) or displays)]
        return sorted(dict.fromkeys(filter(None, texts)), key=lambda text: not _HAN_PATTERN.search(text))

    def get_codes(self, system: str | None = None) -> set[str]:
        """Return the codes that belong to `system`, or all codes if `system` is None."""
        return {coding.code for coding in self.coding if system in (None, coding.system)}


class Identifier(Element):
    type: CodeableConcept = CodeableConcept()
    system: str = ""
    value: str = ""


class Reference(Element):
    reference: str = ""
    display: str = ""


class IdentifiedReference(Reference):
    identifier: tuple[Identifier, ...] = ()


class Attachment(Element):
    """An attachment, or a Binary resource, which has the same `contentType` and `data` fields."""

    content_type: str = ""
    data: str = ""
    url: str = ""
    creation: str = ""

    @property
    def media_type(self) -> str:
        """Return `content_type` in lower case, without its parameters."""
        return self.content_type.partition(";")[0].strip().lower()

    @property
    def charset(self) -> str | None:
        """Return the charset parameter of `content_type`, or None if it has none."""
        match = _CHARSET_PATTERN.search(self.content_type)
        return match[1] if match else None

    def decode_bytes(self, source_name: str) -> bytes:
        """Return the base64-decoded `data`. Errors name `source_name`."""
        return decode_base64(self.data, source_name)

    def decode_text(self, source_name: str) -> str:
        """Return `data` as text, using the declared charset. Errors name `source_name`."""
        return decode_text(self.decode_bytes(source_name), source_name, charset=self.charset)


class DocumentContent(Element):
    attachment: Attachment = Attachment()


class DocumentContext(Element):
    practice_setting: CodeableConcept = CodeableConcept()


class Narrative(Element):
    status: str = ""
    div: str = ""


class CompositionSection(Element):
    title: str = ""
    code: CodeableConcept = CodeableConcept()
    text: Narrative = Narrative()
    section: tuple[CompositionSection, ...] = ()


class HumanName(Element):
    text: str = ""
    family: str = ""
    given: tuple[str, ...] = ()


class ContactPoint(Element):
    value: str = ""


class Address(Element):
    text: str = ""
    line: tuple[str, ...] = ()


class ContactDetails(Element):
    """The names, phone numbers and addresses of a patient or of a patient's contact."""

    name: tuple[HumanName, ...] = ()
    telecom: tuple[ContactPoint, ...] = ()
    address: tuple[Address, ...] = ()


class Resource(Element):
    resource_type: str = ""
    id: str = ""

    @property
    def relative_url(self) -> str:
        """Return `Type/id`, or an empty string if the resource has no `id`."""
        return f"{self.resource_type}/{self.id}" if self.id else ""


class DomainResource(Resource):
    """The fields that both `ClinicalResource` and `NoteResource` read."""

    status: str = ""
    subject: Reference = Reference()
    contained: tuple[JsonObject, ...] = ()
    # DocumentReference
    doc_status: str = ""
    content: tuple[DocumentContent, ...] = ()

    @property
    def is_retracted(self) -> bool:
        """Return whether the resource is entered in error, superseded or cancelled."""
        return self.status in RETRACTED_STATUSES or self.doc_status in RETRACTED_STATUSES


class Attester(Element):
    party: Reference = Reference()


class NoteResource(DomainResource):
    """A Composition, DocumentReference or DiagnosticReport to import."""

    subject: IdentifiedReference = IdentifiedReference()
    type: CodeableConcept = CodeableConcept()
    author: tuple[Reference, ...] = ()
    # Composition
    title: str = ""
    section: tuple[CompositionSection, ...] = ()
    attester: tuple[Attester, ...] = ()
    # DocumentReference
    authenticator: tuple[Reference, ...] = ()
    context: DocumentContext = DocumentContext()
    # DiagnosticReport
    code: CodeableConcept = CodeableConcept()
    performer: tuple[Reference, ...] = ()
    results_interpreter: tuple[Reference, ...] = ()
    presented_form: tuple[Attachment, ...] = ()
    conclusion: str = ""


class PatientIdentity(ContactDetails):
    """The identifying fields of a Patient resource, which an import removes from the note text."""

    identifier: tuple[Identifier, ...] = ()
    contact: tuple[ContactDetails, ...] = ()


class BundleResponse(Element):
    status: str = ""


class BundleEntry(Element):
    full_url: str = ""
    resource: JsonObject = Field(default_factory=dict)
    response: BundleResponse = BundleResponse()


class Bundle(Element):
    entry: tuple[BundleEntry, ...] = ()
