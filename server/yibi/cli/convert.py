"""`yibi convert`: convert labelled notes between annotation formats, or pre-label raw notes."""

import heapq
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from yibi.cli._options import EncodingOption, IdColumnOption, ModelOption, TextColumnsOption, read_input_notes
from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.progress import show_progress_bar

app = typer.Typer()


@app.command("convert")
def convert_notes(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH",
            help="Labelled files or directories. With --prelabel, notes as for `yibi import`.",
            exists=True,
        ),
    ],
    format_name: Annotated[
        Literal["brat", "label-studio", "doccano", "conll", "bio", "bieo", "bioes"],
        typer.Option("--to", help="The output format. bio, bieo and bioes are CoNLL tag schemes; conll means bio."),
    ],
    output_path: Annotated[
        Path, typer.Option("--out", metavar="PATH", help="A directory for brat, otherwise a file. Never overwritten.")
    ],
    prelabel: Annotated[
        bool,
        typer.Option(
            "--prelabel", help="Label raw notes with a model for manual correction. They are not de-identified."
        ),
    ] = False,
    sample_size: Annotated[
        int | None,
        typer.Option("--sample", metavar="N", min=1, help="Convert a reproducible random sample of N notes."),
    ] = None,
    model: ModelOption = None,
    text_column: TextColumnsOption = None,
    id_column: IdColumnOption = None,
    encoding: EncodingOption = None,
    rename_options: Annotated[
        list[str] | None,
        typer.Option("--rename", metavar="OLD=NEW", help="Rename a label. OLD= drops it. May be repeated."),
    ] = None,
) -> None:
    """Convert labelled notes to an annotation format, or pre-label raw notes."""
    from yibi_training.data.documents import collect_labels
    from yibi_training.data.formats.reader import read_documents
    from yibi_training.data.formats.writer import find_unsupported_features, write_documents

    is_prelabelling = prelabel or model is not None
    if is_prelabelling:
        from yibi.extraction.pipeline import Extractor
        from yibi_training.prediction import prelabel_note

        extractor = Extractor.load_or_active(model, DataDirectory.from_environment())
        notes = _sample_items(read_input_notes(paths, text_column, id_column, encoding), sample_size)
        documents = [prelabel_note(extractor, note) for note in show_progress_bar(notes, "Labelling")]
    else:
        documents = _sample_items(read_documents(paths, encoding), sample_size)
    new_labels = _parse_rename_options(rename_options or [], collect_labels(documents))
    documents = [document.rename_labels(new_labels) for document in documents]
    write_documents(documents, format_name, output_path, is_prelabelling)
    for warning in find_unsupported_features(documents, format_name):
        print(warning, file=sys.stderr)
    mention_count = sum(len(document.mentions) for document in documents)
    print(f"Wrote {len(documents)} notes with {mention_count} mentions to {output_path}.")
    if format_name == "label-studio":
        print(f"Paste {output_path.stem}.config.xml, from the same directory, into the project's labelling interface.")


def _sample_items[Item](items: Iterable[Item], sample_size: int | None) -> list[Item]:
    """Return a reproducible random sample of `sample_size` of `items`, or all of them if it is None.

    Only the sample is held in memory, because `items` may be all of a hospital's notes.
    """
    rng = random.Random(0)
    return heapq.nsmallest(sample_size, items, key=lambda _: rng.random()) if sample_size else list(items)


def _parse_rename_options(options: list[str], labels: list[str]) -> dict[str, str | None]:
    """Parse `options` of the form OLD=NEW, where OLD must be in `labels`. An empty NEW maps to None."""
    new_labels = {}
    for option in options:
        old_label, separator, new_label = option.partition("=")
        if not separator or old_label not in labels:
            raise YibiError(f"--rename {option}: expected OLD=NEW, where OLD is one of {', '.join(labels)}.")
        new_labels[old_label] = new_label.strip() or None
    return new_labels
