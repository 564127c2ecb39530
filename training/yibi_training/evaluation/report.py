"""Rendering of an evaluation as terminal tables, or as a self-contained HTML page without scripts."""

import math
from collections import Counter
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from rich.console import Console
from rich.table import Column, Table

from yibi_training.evaluation.error_analysis import NO_LABEL, PredictionError, find_errors
from yibi_training.evaluation.results import TITLES, Comparison, Evaluation

_TEMPLATE_PATH = Path(__file__).with_name("report.html")
_MAX_EXAMPLE_COUNT = 100  # per kind of error, sampled evenly across the notes


def print_tables(evaluation: Evaluation) -> None:
    """Print the score tables and scalar metrics of `evaluation` to standard output."""
    console = Console(markup=False, highlight=False, emoji=False)
    for comparison in evaluation.comparisons:
        scores = comparison.compute_scores()
        metric_columns = (Column(name, justify="right") for name in ("P", "R", "F1", "Labelled"))
        table = Table(TITLES[comparison.name], *metric_columns, box=None, pad_edge=False)
        for name, score in [*scores.types.items(), ("All", scores.total)]:
            table.add_row(
                name, *(f"{value:.1f}" for value in (score.precision, score.recall, score.f1)), str(score.gold_count)
            )
        console.print(table, "")
    for name, value in evaluation.compute_scalar_metrics().items():
        console.print(f"{TITLES[name]}: {value:.1f}")


def render_html(evaluation: Evaluation, subject: str) -> str:
    """Return the HTML report of `evaluation`, with `subject` describing the model and data."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_TEMPLATE_PATH.read_text(encoding="utf-8")).render(
        subject=subject,
        evaluation=evaluation,
        titles=TITLES,
        sections=[_build_section_context(comparison) for comparison in evaluation.comparisons],
    )


def _build_section_context(comparison: Comparison) -> dict[str, object]:
    """Return the template variables for `comparison`: its scores, confusion matrix and example errors."""
    scores, errors = comparison.compute_scores(), find_errors(comparison)
    errors_by_kind: dict[str, list[PredictionError]] = {}
    for error in errors:
        errors_by_kind.setdefault(error.kind, []).append(error)
    confusions = Counter((error.gold_label, error.predicted_label) for error in errors)
    return {
        "name": comparison.name,
        "scores": scores,
        "confusion_labels": [*scores.types, *([] if comparison.kind == "assertions" else [NO_LABEL])],
        "confusions": confusions,
        "max_confusion_count": max(confusions.values(), default=0),
        "error_groups": [
            (kind, len(group), group[:: math.ceil(len(group) / _MAX_EXAMPLE_COUNT)])
            for kind, group in sorted(errors_by_kind.items())
        ],
    }
