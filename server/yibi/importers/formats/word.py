"""Reader for Word documents, with all tracked changes accepted."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from yibi.core.errors import YibiError
from yibi.importers.context import ImportContext, RawRecord, UnsupportedFileError
from yibi.importers.files import ZIP_SIGNATURE, InputFile, UnreadableContentError, read_ooxml_parts
from yibi.importers.formats import html, rtf
from yibi.importers.formats.markup import Element, MarkupDialect
from yibi.importers.formats.page_headers import parse_page_headers
from yibi.importers.formats.word_runs import apply_run_formatting, mark_merged_cells
from yibi.importers.formats.xml import parse_xml

# The XML is read directly, because python-docx omits tracked insertions, content controls and text boxes.
_WORD_DIALECT = MarkupDialect(
    block_tags={"p", "tr"},
    cell_tags={"tc"},
    # Fallback duplicates a text box for older applications. The last four contain a drawing's coordinates as text.
    hidden_tags={"pPr", "sdtPr", "del", "moveFrom", "instrText", "fldData", "ffData", "rt", "Fallback"}
    | {"positionH", "positionV", "sizeRelH", "sizeRelV"},
    characters_by_tag={"br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"},
    preformatted_tags={"t"},
)


def read_records(input_file: InputFile, context: ImportContext) -> Iterator[RawRecord]:
    """Yield the records in the Word document `input_file`, using the options in `context`.

    The format is detected from the content, because hospital systems write RTF and HTML with any of Word's suffixes.
    """
    file_name = input_file.name
    if rtf.is_rtf(input_file.data):
        return rtf.read_records(input_file, context)
    if not input_file.data.startswith(ZIP_SIGNATURE):
        if b"<html" in input_file.data[:1000].lower() and not input_file.data.startswith(b"MIME"):
            return html.read_records(input_file, context)
        raise UnreadableContentError(
            f"{file_name} is in the legacy Word format, or has a password. Save it as an unencrypted .docx."
        )
    parts = read_ooxml_parts(input_file)
    main_part_name = next(iter(_find_related_parts(input_file, parts, "", "/officeDocument")), "")
    body = _parse_part(input_file, parts, main_part_name).find("{*}body")
    if body is None:
        raise UnsupportedFileError(f"{file_name} is not a Word document. Save it again as .docx.")
    if body.find(".//{*}altChunk") is not None:
        raise UnreadableContentError(
            f"{file_name} embeds unconverted content (altChunk). Open it in Word and save it again."
        )
    style_part_names = set(_find_related_parts(input_file, parts, main_part_name, "/styles")) & set(parts)
    styles = _parse_part(input_file, parts, min(style_part_names)) if style_part_names else None
    page_headers = [
        _parse_part(input_file, parts, part_name)
        for part_name in _find_related_parts(input_file, parts, main_part_name, "/header", "/footer")
    ]
    apply_run_formatting([body, *page_headers], styles)
    mark_merged_cells(body)
    fields = parse_page_headers(map(_WORD_DIALECT.extract_text, page_headers), file_name)
    return _WORD_DIALECT.extract_records(body, file_name, fields, context)


def _parse_part(input_file: InputFile, parts: dict[str, bytes], part_name: str) -> Element:
    """Return the root element of `parts[part_name]`. Errors name `input_file`."""
    if part_name not in parts:
        raise YibiError(f"{input_file.name} is damaged, or is not a Word document. Save it again as .docx.")
    return parse_xml(replace(input_file, name=f"{input_file.name} ({part_name})", data=parts[part_name]))


def _find_related_parts(
    input_file: InputFile, parts: dict[str, bytes], part_name: str, *type_suffixes: str
) -> list[str]:
    """Return the names of the `parts` that `part_name` references with a type ending in one of `type_suffixes`.

    An empty `part_name` refers to the package itself.
    """
    directory, base_name = posixpath.split(part_name)
    relationships_name = posixpath.join(directory, "_rels", f"{base_name}.rels")
    if relationships_name not in parts:
        return []
    targets = [
        relationship.get("Target", "")
        for relationship in _parse_part(input_file, parts, relationships_name).iterfind("{*}Relationship")
        if relationship.get("Type", "").endswith(type_suffixes)
    ]
    return sorted({posixpath.normpath(posixpath.join("/", directory, target)).lstrip("/") for target in targets})
