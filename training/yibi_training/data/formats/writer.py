"""Writing of documents in the formats of annotation tools."""

from collections.abc import Sequence
from pathlib import Path

from yibi.core.errors import YibiError, format_truncated_list
from yibi_training.data.documents import Document, collect_labels
from yibi_training.data.formats import brat, conll, doccano, label_studio
from yibi_training.data.validation import find_overlaps

_CONLL_SCHEMES: dict[str, conll.Scheme] = {"conll": "bio", "bio": "bio", "bieo": "bieo", "bioes": "bioes"}


def write_documents(
    documents: Sequence[Document], format_name: str, output_path: Path, as_predictions: bool = False
) -> list[Path]:
    """Write `documents` in `format_name` to `output_path`, a directory for brat and otherwise a file.

    Return the paths written. `as_predictions` marks the labels as model output in Label Studio. Existing files are
    never overwritten, because they may contain manual annotations.
    """
    if format_name == "brat":
        files = {output_path / filename: text for filename, text in brat.serialize_documents(documents).items()}
    elif format_name == "label-studio":
        files = {output_path: label_studio.serialize_documents(documents, as_predictions)}
        files[output_path.with_name(f"{output_path.stem}.config.xml")] = label_studio.build_configuration(documents)
    elif format_name == "doccano":
        files = {output_path: doccano.serialize_documents(documents)}
    else:
        files = {output_path: conll.serialize_documents(documents, _CONLL_SCHEMES[format_name])}
    if existing_path := next((path for path in files if path.exists()), None):
        raise YibiError(f"{existing_path} already exists. Move it or pass a different --out.")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="")
    return list(files)


def find_unsupported_features(documents: Sequence[Document], format_name: str) -> list[str]:
    """Return a warning for each feature of `documents` that `format_name` or its annotation tool cannot represent."""
    warnings = []
    is_conll = format_name in _CONLL_SCHEMES
    if (is_conll or format_name == "doccano") and any(
        mention.assertion for document in documents for mention in document.mentions
    ):
        warnings.append(f"Assertions are omitted: the {format_name} format does not support them.")
    if is_conll and any(document.relations for document in documents):
        warnings.append(f"Relations are omitted: the {format_name} format does not support them.")
    if is_conll and (overlaps := find_overlaps(documents)):
        warnings.append(
            f"Only the earliest and longest of overlapping mentions is written:\n{format_truncated_list(overlaps)}"
        )
    if format_name == "brat" and not all(label.isascii() for label in collect_labels(documents)):
        warnings.append("Unpatched brat accepts only ASCII labels. Use --rename OLD=NEW to change a label.")
    return warnings
