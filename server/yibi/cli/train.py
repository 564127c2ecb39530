"""The `yibi train` commands."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from yibi.cli._options import EncodingOption
from yibi.core.errors import YibiError

if TYPE_CHECKING:
    from yibi_training.data.documents import Document

app = typer.Typer(
    name="train",
    help="Train a model on labelled notes. After an interruption, the same command resumes from its checkpoint.",
    no_args_is_help=True,
)

DataArgument = Annotated[list[Path], typer.Argument(metavar="DATA", help="Labelled files or directories.", exists=True)]
OutputDirectoryOption = Annotated[
    Path,
    typer.Option(
        "--out", metavar="DIR", help="The model directory to write. Its other component is unchanged.", file_okay=False
    ),
]
DevOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--dev", metavar="DATA", help="Labelled notes for selecting the best epoch. Default: 10% of DATA.", exists=True
    ),
]
PretrainedModelOption = Annotated[
    str | None,
    typer.Option("--start", metavar="MODEL", help="Fine-tune this model directory, or `starter`, the default model."),
]
EpochsOption = Annotated[int | None, typer.Option(metavar="N", min=1, help="The number of training epochs.")]
SeedOption = Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The random seed.")]


@app.command("entities")
def train_entity_tagger(
    data_paths: DataArgument,
    output_directory: OutputDirectoryOption,
    dev_paths: DevOption = None,
    preset: Annotated[
        Literal["fast", "accurate"] | None,
        typer.Option(help="The tagger's architecture. Default: fast, or accurate with --encoder."),
    ] = None,
    encoder_name: Annotated[
        str | None,
        typer.Option("--encoder", metavar="NAME", help="The transformer of `accurate`: a hub name or a directory."),
    ] = None,
    encoder_layers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Use only the encoder's first N layers, to save time.")
    ] = None,
    masked_lm_epochs: Annotated[
        int | None,
        typer.Option(
            "--adapting", metavar="N", min=0, help="Epochs of masked-LM pretraining of the encoder on DATA. Default: 0."
        ),
    ] = None,
    pretrained_model: PretrainedModelOption = None,
    teacher_directory: Annotated[
        Path | None, typer.Option("--teacher", metavar="DIR", help="A model that pseudo-labels the --unlabelled notes.")
    ] = None,
    unlabeled_paths: Annotated[
        list[Path] | None,
        typer.Option(
            "--unlabelled", metavar="PATH", help="Notes for --teacher, in any format of `yibi import`.", exists=True
        ),
    ] = None,
    terms_path: Annotated[
        Path | None, typer.Option("--terms", metavar="FILE", help="A TOML file of terms by label.", exists=True)
    ] = None,
    label_assignments: Annotated[
        list[str] | None,
        typer.Option("--label", metavar="LABEL=TYPE", help="The entity type of one of your labels. May be repeated."),
    ] = None,
    feature_names: Annotated[
        str | None, typer.Option("--features", metavar="NAMES", help="Comma-separated feature names, or `none`.")
    ] = None,
    window_size: Annotated[
        int | None,
        typer.Option("--window", metavar="N", help="The context window of `fast`, in characters. Default: 31."),
    ] = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    encoding: EncodingOption = None,
) -> None:
    """Train an entity tagger."""
    with require_training_extra():
        from yibi.extraction.label_mapping import parse_label_mapping
        from yibi_training.entities.config import create_config
        from yibi_training.entities.train import TrainingResources, train_entities
        from yibi_training.entities.vocabulary import read_terms
        from yibi_training.prediction import pseudo_label_texts

    if bool(teacher_directory) != bool(unlabeled_paths):
        raise YibiError("--teacher and --unlabelled must be passed together.")
    config = create_config(
        preset or ("accurate" if encoder_name or encoder_layers else "fast"),
        encoder=encoder_name,
        encoder_layers=encoder_layers,
        masked_lm_epochs=masked_lm_epochs,
        features=feature_names and [name.strip() for name in feature_names.split(",") if name != "none"],
        window_size=window_size,
        epochs=epochs,
        seed=seed,
    )
    label_types = parse_label_mapping(label_assignments or [])
    train_documents, dev_documents = _read_splits(data_paths, dev_paths, seed, encoding)
    sources = [path.resolve().name for path in data_paths]
    resources = TrainingResources(
        pretrained_directory=_resolve_model_directory(pretrained_model),
        terms=read_terms(terms_path) if terms_path else {},
    )
    if teacher_directory and unlabeled_paths:
        unlabeled_texts = _read_note_texts(unlabeled_paths, encoding)
        resources.pseudo_labeled_documents.extend(
            pseudo_label_texts(teacher_directory, unlabeled_texts, train_documents, dev_documents)
        )
        teacher_name = teacher_directory.resolve().name
        sources += [f"{path.resolve().name}, labelled by {teacher_name}" for path in unlabeled_paths]
    metadata = train_entities(train_documents, dev_documents, output_directory, config, sources, label_types, resources)
    _print_summary(output_directory, metadata.scores["dev"]["f1"])


@app.command("relations")
def train_relation_classifier(
    data_paths: DataArgument,
    output_directory: OutputDirectoryOption,
    dev_paths: DevOption = None,
    pretrained_model: PretrainedModelOption = None,
    unlabeled_paths: Annotated[
        list[Path] | None,
        typer.Option("--unlabelled", metavar="PATH", help="Additional notes for training word2vec.", exists=True),
    ] = None,
    vectors_path: Annotated[
        Path | None,
        typer.Option(
            "--vectors",
            metavar="FILE",
            help="Initial character vectors of dimension 50, in word2vec's text format. Default: train them on DATA.",
            exists=True,
            dir_okay=False,
        ),
    ] = None,
    epochs: EpochsOption = None,
    seed: SeedOption = 0,
    encoding: EncodingOption = None,
) -> None:
    """Train a relation classifier."""
    with require_training_extra():
        from yibi_training.relations.train import DEFAULT_EPOCHS, train_relations

    if vectors_path and (pretrained_model or unlabeled_paths):
        raise YibiError("--vectors cannot be combined with --start or --unlabelled: each sets the initial vectors.")
    scores = train_relations(
        *_read_splits(data_paths, dev_paths, seed, encoding),
        output_directory,
        sources=[path.resolve().name for path in data_paths],
        epochs=epochs or DEFAULT_EPOCHS,
        seed=seed,
        pretrained_directory=_resolve_model_directory(pretrained_model),
        unlabeled_texts=_read_note_texts(unlabeled_paths or [], encoding),
        vectors_path=vectors_path,
    )
    _print_summary(output_directory, scores.total.f1)


@contextmanager
def require_training_extra() -> Iterator[None]:
    """Convert a `ModuleNotFoundError` in the block to a `YibiError` that names the `train` extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        if getattr(sys, "frozen", False):
            raise YibiError("The packaged Yibi cannot train. Install it in Python with its `train` extra.") from None
        raise YibiError(f"Training needs {error.name}. Install Yibi with its `train` extra.") from None


def _read_splits(
    data_paths: list[Path], dev_paths: list[Path] | None, seed: int, encoding: str | None
) -> tuple[list[Document], list[Document]]:
    """Return the training and dev documents. Without `dev_paths`, `seed` splits the dev set from `data_paths`."""
    from yibi_training.data.formats.reader import read_documents
    from yibi_training.data.splits import split_train_dev

    documents = read_documents(data_paths, encoding)
    return (documents, read_documents(dev_paths, encoding)) if dev_paths else split_train_dev(documents, seed)


def _read_note_texts(paths: list[Path], encoding: str | None) -> list[str]:
    """Return the text of each note in `paths`, using `encoding` for files that are not UTF-8 and declare none."""
    from yibi.importers import ImportContext, ImportOptions, read_notes

    return [note.text for note in read_notes(paths, ImportContext(ImportOptions(encoding=encoding)))]


def _resolve_model_directory(model_name: str | None) -> Path | None:
    """Return the directory for `model_name`, the value of --start: a path, or `starter` for the default model."""
    from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY

    if model_name == "starter":
        return DEFAULT_MODEL_DIRECTORY
    return Path(model_name) if model_name else None


def _print_summary(output_directory: Path, dev_f1: float) -> None:
    """Print `dev_f1` and the command that activates the model in `output_directory`."""
    print(
        f"Wrote {output_directory}: strict F1 {dev_f1:.1f} on dev. "
        f"Run `yibi model use {output_directory}` to activate it."
    )
