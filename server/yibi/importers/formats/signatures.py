"""Detection of document formats by their leading bytes, for content whose name or media type is absent or wrong."""

from yibi.importers.context import RecordReader
from yibi.importers.files import OLE_SIGNATURE, ZIP_SIGNATURE
from yibi.importers.formats import pdf, rtf, word


def find_reader(data: bytes) -> RecordReader | None:
    """Return the reader for `data` if it is a PDF, RTF or Word document, or else None."""
    if data.startswith(pdf.SIGNATURE):
        return pdf.read_records
    if rtf.is_rtf(data):
        return rtf.read_records
    return word.read_records if data.startswith((ZIP_SIGNATURE + b"\x03\x04", OLE_SIGNATURE)) else None
