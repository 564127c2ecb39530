"""Reader for XML files, which selects the format by the root element."""

from collections.abc import Iterator

from yibi.importers.context import ImportContext, RawRecord, UnsupportedFileError
from yibi.importers.files import InputFile
from yibi.importers.formats import cda, dcwriter
from yibi.importers.formats.markup import get_local_name
from yibi.importers.formats.xml import parse_xml


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the records in the CDA or DCWriter document `input_file`."""
    root = parse_xml(input_file)
    if get_local_name(root) == cda.ROOT_TAG:
        return cda.read_document(root, input_file, context)
    if get_local_name(root) == dcwriter.ROOT_TAG:
        return dcwriter.read_document(root, input_file.name, context)
    raise UnsupportedFileError(
        f"{input_file.name} is XML but not a CDA or DCWriter document. Export FHIR as JSON, and tables as CSV."
    )
