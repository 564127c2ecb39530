"""Extracts the text of a FHIR attachment for a patient's record. The text is not split by patient, as in an import."""

from yibi.core.errors import YibiError
from yibi.fhir.models import Attachment
from yibi.importers.context import ImportContext
from yibi.importers.files import DecompressionBudget, InputFile
from yibi.importers.formats import html, pdf
from yibi.importers.formats.fhir import READERS_BY_MEDIA_TYPE

# Proportional to the input, unlike the budget of an import, because one request may contain many attachments.
_MAX_EXPANSION_RATIO = 50
_SOURCE_NAME = "The attachment"


def read_attachment(attachment: Attachment) -> list[tuple[str | None, str]]:
    """Return the `(section, text)` pairs of `attachment`. Raises `YibiError` if it is damaged or unsupported."""
    read_records = READERS_BY_MEDIA_TYPE.get(attachment.media_type)
    if attachment.data and read_records is html.read_records:
        return [(None, html.extract_html_text(attachment.decode_text(_SOURCE_NAME), _SOURCE_NAME))]
    if attachment.data and attachment.media_type in ("", "text/plain", "text/markdown"):
        return [(None, attachment.decode_text(_SOURCE_NAME))]
    # The PDF parser's time is not proportional to its input, and the client waits only a few seconds.
    if not attachment.data or read_records is None or read_records is pdf.read_records:
        raise YibiError(f"{_SOURCE_NAME} is only a link, or is not text, HTML, XML, RTF or Word.")
    data = attachment.decode_bytes(_SOURCE_NAME)
    max_size = len(data) * _MAX_EXPANSION_RATIO
    input_file = InputFile(_SOURCE_NAME, data, DecompressionBudget(max_size), charset=attachment.charset)
    records = read_records(input_file, ImportContext(remaining_characters=max_size))
    return [(dict(record.fields).get("section") or None, record.text) for record in records]
