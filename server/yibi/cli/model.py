"""`yibi model`: select or inspect the extraction model."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from yibi.core.data_directory import DataDirectory
from yibi.core.progress import show_progress_bar

app = typer.Typer(name="model", help="Select or inspect the extraction model.", no_args_is_help=True)


@app.command("use")
def activate_model(
    model_directory: Annotated[Path, typer.Argument(metavar="DIR", help="The --out directory of `yibi train`.")],
) -> None:
    """Validate a model directory and install a copy as the active model.

    A missing component is taken from the default model. An invalid directory is rejected and the active model is
    unchanged. A running server switches to the new model automatically. The imported notes are then tagged again.
    """
    from yibi.extraction.model_store import install_model
    from yibi.extraction.pipeline import Extractor

    data_directory = DataDirectory.from_environment()
    install_model(model_directory, data_directory, partial(Extractor.load_and_validate, data_directory=data_directory))
    print(f"{model_directory} is now the active model.")
    _reprocess_library(data_directory)


@app.command("reset")
def activate_default_model() -> None:
    """Restore the default model, and tag the imported notes again."""
    from yibi.extraction.model_store import reset_model

    data_directory = DataDirectory.from_environment()
    reset_model(data_directory)
    print("The default model is now active.")
    _reprocess_library(data_directory)


@app.command("show")
def show_model(
    model_directory: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A model directory. Default: the active model.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, including per-label scores.")] = False,
) -> None:
    """Print a model's sources, labels and scores."""
    from yibi.extraction.pipeline import Extractor

    summary = Extractor.load_or_active(model_directory, DataDirectory.from_environment()).summary
    print(json.dumps(summary, ensure_ascii=False, indent=2) if as_json else _format_summary(summary))


def _reprocess_library(data_directory: DataDirectory) -> None:
    """Tag the imported notes of `data_directory` with its active model, and update the indexes."""
    from yibi.core.processes import lower_process_priority
    from yibi.notes.store import DATABASE_FILENAME

    if (data_directory.root / DATABASE_FILENAME).exists():
        from yibi.indexing.operations import rebuild_indexes

        print("Updating the library. If this is interrupted, run `yibi reindex`.")
        lower_process_priority()
        rebuild_indexes(data_directory, show_progress_bar)


def _format_summary(summary: dict[str, Any]) -> str:
    """Return the labels, sources and F1 scores of each model component in `summary` as plain text."""
    lines = []
    for component, metadata in summary.items():
        labels = metadata["labels"]
        if isinstance(labels, dict):
            labels = [
                label if label == entity_type else f"{label}={entity_type or 'none'}"
                for label, entity_type in labels.items()
            ]
        lines += [component, f"  labels: {', '.join(labels)}"]
        lines += [f"  source: {source}" for source in metadata["sources"]]
        lines += [
            f"  F1, {name}: {score['f1']:.1f}"
            for name, score in metadata["scores"].items()
            if isinstance(score, dict) and "f1" in score
        ]
    return "\n".join(lines)
