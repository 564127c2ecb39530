"""The reader for each file suffix. To add a format, write a `RecordReader` and list it here."""

from yibi.importers.context import RecordReader
from yibi.importers.formats import csv, excel, html, json, pdf, text, word, xml_documents

READERS_BY_SUFFIX: dict[str, RecordReader] = {
    ".csv": csv.read_records,
    ".tsv": csv.read_records,
    ".tab": csv.read_records,
    ".xlsx": excel.read_records,
    ".xlsm": excel.read_records,
    ".xls": excel.read_records,
    ".docx": word.read_records,
    ".doc": word.read_records,
    ".rtf": word.read_records,
    ".pdf": pdf.read_records,
    ".txt": text.read_records,
    ".md": text.read_records,
    ".html": html.read_records,
    ".htm": html.read_records,
    ".xhtml": html.read_records,
    ".jsonl": json.read_records,
    ".ndjson": json.read_records,
    ".json": json.read_records,
    ".xml": xml_documents.read_records,
    ".cda": xml_documents.read_records,
}
