"""`yibi evaluate`: score a model on labelled notes, or simulate typing on held-out notes."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from yibi.cli._options import EncodingOption, IdColumnOption, ModelOption, TextColumnsOption, read_input_notes
from yibi.cli.train import require_training_extra
from yibi.core.data_directory import DataDirectory

if TYPE_CHECKING:
    from yibi_training.evaluation.results import Evaluation

app = typer.Typer(name="evaluate", help="Score a model on labelled notes, or simulate typing.", no_args_is_help=True)

DataPathsArgument = Annotated[
    list[Path], typer.Argument(metavar="DATA", help="Labelled files or directories.", exists=True)
]
LabelMappingOption = Annotated[
    list[str] | None,
    typer.Option("--label", metavar="LABEL=TYPE", help="Map a label to an entity type. May be repeated."),
]
ReportPathOption = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE", dir_okay=False, help="Write an HTML report with plots and errors."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")]


@app.command("model")
def evaluate_model(
    data_paths: DataPathsArgument,
    model: ModelOption = None,
    label_options: LabelMappingOption = None,
    report_path: ReportPathOption = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a model on labelled notes.

    Prints precision, recall and F1 for each entity, assertion and relation type in the notes.
    """
    from yibi.extraction.label_mapping import parse_label_mapping
    from yibi.extraction.pipeline import Extractor
    from yibi_training.data.formats.reader import read_documents
    from yibi_training.evaluation.evaluate import evaluate_extractor

    documents = read_documents(data_paths, encoding)
    evaluation = evaluate_extractor(
        Extractor.load_or_active(model, DataDirectory.from_environment()),
        documents,
        parse_label_mapping(label_options or []),
    )
    _report_evaluation(
        evaluation, f"{model or 'The active model'} on {len(documents)} notes", data_paths, report_path, as_json
    )


@app.command("cross-validate")
def run_cross_validation(
    data_paths: DataPathsArgument,
    component: Annotated[
        Literal["entities", "relations"], typer.Option("--part", help="The model component to train.")
    ] = "entities",
    fold_count: Annotated[int, typer.Option("--folds", metavar="N", min=2, help="The number of folds.")] = 5,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The number of epochs. Default: as for `yibi train`.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The random seed.")] = 0,
    label_options: LabelMappingOption = None,
    report_path: ReportPathOption = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run k-fold cross-validation on labelled notes.

    Trains one model per fold, so it requires the `train` extra.
    """
    from yibi.extraction.label_mapping import parse_label_mapping
    from yibi_training.data.formats.reader import read_documents

    with require_training_extra():
        from yibi_training.evaluation.cross_validation import cross_validate

    documents = read_documents(data_paths, encoding)
    evaluation = cross_validate(
        documents, component, fold_count, seed, epochs, parse_label_mapping(label_options or [])
    )
    _report_evaluation(
        evaluation, f"{fold_count}-fold cross-validation on {len(documents)} notes", data_paths, report_path, as_json
    )


@app.command("typing")
def evaluate_typing(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH", help="Exports of patients who are not in the library.", exists=True)
    ],
    max_section_count: Annotated[
        int, typer.Option("--most", metavar="N", min=1, help="The maximum number of sections to simulate.")
    ] = 300,
    text_column: TextColumnsOption = None,
    id_column: IdColumnOption = None,
    encoding: EncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Simulate typing held-out notes, and report the keystrokes that Yibi saves."""
    from yibi.core.progress import show_progress_bar
    from yibi.evaluation.report import run_typing_evaluation

    evaluation = run_typing_evaluation(
        DataDirectory.from_environment(),
        read_input_notes(paths, text_column, id_column, encoding),
        max_section_count,
        show_progress_bar,
    )
    if as_json:
        print(evaluation.model_dump_json(indent=2, by_alias=True))
        return
    for field_name, field in type(evaluation).model_fields.items():
        value = getattr(evaluation, field_name)
        print(f"{field.description}: {'not measured' if value is None else round(value, 1)}")
    print("This simulation assumes an ideal user. It measures keystrokes, not time.")


def _report_evaluation(
    evaluation: Evaluation, subject: str, data_paths: list[Path], report_path: Path | None, as_json: bool
) -> None:
    """Print `evaluation` as tables or, with `as_json`, as JSON, and write an HTML report if `report_path` is set.

    `subject` and `data_paths` describe the evaluated model and data in the report.
    """
    from yibi.core.files import write_text_atomically
    from yibi_training.evaluation.report import print_tables, render_html

    for warning in evaluation.warnings:
        print(warning, file=sys.stderr)
    if as_json:
        print(json.dumps(evaluation.to_dict(), ensure_ascii=False, indent=2))
    else:
        print_tables(evaluation)
    if report_path:
        report_path.parent.mkdir(parents=True, exist_ok=True)
        write_text_atomically(report_path, render_html(evaluation, f"{subject} from {', '.join(map(str, data_paths))}"))
