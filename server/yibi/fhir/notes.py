"""Converts the attachments of a DocumentReference or DiagnosticReport to the notes of a `Patient`."""

from collections.abc import Callable, Iterator, Sequence

from yibi.core.errors import YibiError
from yibi.core.models import MAX_TEXT_LENGTH
from yibi.fhir.clinical_resources import Binary, ClinicalResource
from yibi.fhir.models import Attachment, JsonObject
from yibi.fhir.resource_set import ResourceSet
from yibi.patient.models import MAX_NAME_LENGTH
from yibi.patient.timestamps import normalize_timestamp

# Returns the `(section, text)` pairs of an attachment, and raises `YibiError` if it is unreadable. It is a parameter
# because the format readers are in a higher layer.
type AttachmentReader = Callable[[Attachment], list[tuple[str | None, str]]]


class NoteExtractor:
    """Reads the attachments of the resources in `resource_set` with `read_attachment`."""

    def __init__(self, resource_set: ResourceSet, read_attachment: AttachmentReader) -> None:
        self._resource_set = resource_set
        self._read_attachment = read_attachment
        self._errors_by_binary_id: dict[int, str] = {}

    def extract_notes(
        self, resource: ClinicalResource, attachments: Sequence[Attachment], note_type: str, time: str
    ) -> Iterator[JsonObject]:
        """Yield the `PriorNote` fields of the `attachments` of `resource`, adding a warning if text is lost.

        Attachments of different media types are formats of one document, so only the first readable type is read.
        """
        media_type = None
        errors_by_media_type = {}
        for attachment in attachments:
            binary = None if attachment.data else self._resource_set.resolve_reference(attachment.url, resource)
            content = binary if isinstance(binary, Binary) else attachment
            if media_type not in (None, content.media_type):
                continue
            sections, error = self._read_once(content)
            if error:
                errors_by_media_type[content.media_type] = error
                continue
            media_type = content.media_type
            fields = {"note_type": note_type[:MAX_NAME_LENGTH] or None}
            fields["time"] = normalize_timestamp(attachment.creation or time)
            for section, text in sections:
                yield from (fields | {"section": section, "text": part} for part in _split_long_text(text))
        for failed_media_type, error in errors_by_media_type.items():
            if media_type in (None, failed_media_type):
                self._resource_set.add_warning("attachment_unreadable", error, resource)

    def _read_once(self, content: Attachment) -> tuple[list[tuple[str | None, str]], str]:
        """Return the sections of `content` and an error message. A shared Binary has sections only the first time."""
        if id(content) in self._errors_by_binary_id:
            return [], self._errors_by_binary_id[id(content)]
        try:
            sections, message = self._read_attachment(content), ""
        except YibiError as error:
            sections, message = [], str(error)
        if isinstance(content, Binary):
            self._errors_by_binary_id[id(content)] = message
        return sections, message


def _split_long_text(text: str) -> Iterator[str]:
    """Yield the parts of `text`, each at most `MAX_TEXT_LENGTH` long and ending at a sentence boundary if possible."""
    start = 0
    while len(text) - start > MAX_TEXT_LENGTH:
        limit = start + MAX_TEXT_LENGTH
        end = max(text.rfind(terminator, limit - MAX_TEXT_LENGTH // 2, limit) for terminator in "。\n") + 1 or limit
        yield text[start:end]
        start = end
    if text[start:].strip():
        yield text[start:]
