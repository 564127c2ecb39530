"""Parsing of page headers and footers, where hospitals print the patient's name and ID."""

from collections.abc import Iterable

from yibi.core.errors import YibiError
from yibi.importers.context import MetadataFields
from yibi.importers.note_headers import deduplicate_fields, is_different_patient, split_documents


def parse_page_headers(page_headers: Iterable[str], file_name: str) -> MetadataFields:
    """Return the fields in `page_headers`. Raise a `YibiError` that names `file_name` if patients differ."""
    fields: MetadataFields = []
    for page_header in page_headers:
        for document in split_documents(page_header, file_name):
            if is_different_patient(fields, document.fields):
                raise YibiError(f"{file_name} has page headers of several patients. Save one file per patient.")
            fields = deduplicate_fields(fields + document.fields, file_name)
    return fields
