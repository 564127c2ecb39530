"""Reading of labelled data from annotation tools and public corpora, with automatic format detection."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from yibi.core.errors import YibiError, format_truncated_list
from yibi.core.files import read_text
from yibi_training.data.documents import Document
from yibi_training.data.formats import brat, conll, inline_markup, json_records
from yibi_training.data.formats.builder import DocumentBuilder

_SUPPORTED_SUFFIXES = {
    ".ann",
    ".json",
    ".jsonl",
    ".txt",
    ".conll",
    ".tsv",
    ".bio",
    ".bieo",
    ".bioes",
    ".bmes",
    ".iob",
    ".iob2",
}

_JSON_START_PATTERN = re.compile(r'\s*(?:\{\s*["}]|\[\s*[\[\]{])')


def read_documents(paths: Iterable[Path], encoding: str | None = None) -> list[Document]:
    """Read the labelled documents in `paths`, which are files or directories to search recursively.

    `encoding` applies to files that have no byte-order mark and are not valid UTF-8. All annotation errors are reported
    in a single `YibiError`.
    """
    builders: list[DocumentBuilder] = []
    seen_paths: set[Path] = set()
    for path in paths:
        files_by_real_path = {file.resolve(): file for file in map(_resolve_annotation_path, _list_data_files(path))}
        new_builders = [
            builder
            for real_path, file in files_by_real_path.items()
            if real_path not in seen_paths
            for builder in _parse_file(file, encoding)
        ]
        if not new_builders and not seen_paths & files_by_real_path.keys():
            raise YibiError(f"{path} contains no labelled note: it is empty or has only unsubmitted tasks.")
        builders += new_builders
        seen_paths |= files_by_real_path.keys()
    if errors := [error for builder in builders for error in builder.errors]:
        raise YibiError(f"The labelled data is invalid:\n{format_truncated_list(errors)}")
    return [builder.build() for builder in builders]


def _list_data_files(path: Path) -> list[Path]:
    """Return `[path]` for a file, or the non-hidden files with a supported suffix under the directory `path`."""
    if not path.is_dir():
        return [path]
    files = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in _SUPPORTED_SUFFIXES and file.is_file())
    return [file for file in files if not any(part.startswith(".") for part in file.relative_to(path).parts)]


def _resolve_annotation_path(path: Path) -> Path:
    """Return the .ann file for `path` if it is a brat text file, and otherwise `path` itself."""
    return path.with_suffix(".ann") if path.suffix.lower() == ".txt" and path.with_suffix(".ann").exists() else path


def _parse_file(path: Path, encoding: str | None) -> Iterator[DocumentBuilder]:
    """Detect the format of the file at `path`, decoded with the fallback `encoding`, and yield its documents."""
    text, source_name = read_text(path, encoding), str(path)
    if path.suffix.lower() == ".ann":
        if not path.with_suffix(".txt").exists():
            raise YibiError(f"{path} requires the text file {path.stem}.txt in the same directory.")
        yield brat.parse_document(text, read_text(path.with_suffix(".txt"), encoding), source_name)
    elif _JSON_START_PATTERN.match(text) or path.suffix.lower() in (".json", ".jsonl"):
        yield from json_records.parse_documents(text, source_name)
    elif inline_markup.HEADING_PATTERN.match(text.lstrip()):
        yield from inline_markup.parse_documents(text, source_name)
    elif conll.is_conll(text):
        yield from conll.parse_documents(text, source_name)
    elif text.strip():
        raise YibiError(
            f"{path} is not brat (which requires an .ann file), CoNLL, Label Studio JSON or doccano JSON Lines."
        )
