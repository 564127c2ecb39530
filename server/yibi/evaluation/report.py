"""Run the evaluation behind `yibi evaluate typing`."""

from collections.abc import Iterable

from pydantic import BaseModel, Field

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError
from yibi.core.progress import ProgressReporter
from yibi.evaluation.metrics import build_cases, compute_bigram_f1, compute_entity_precision, simulate_typing
from yibi.notes.ingest import split_note_sections
from yibi.notes.models import RawNote
from yibi.notes.store import open_note_store
from yibi.startup import create_service


class TypingEvaluation(BaseModel):
    """The results. Aliases are the keys of the `--json` output, and descriptions label the text output."""

    sections: int = Field(description="Sections evaluated")
    skipped: int = Field(description="Sections skipped because their patient is in the library")
    keystroke_savings: float = Field(serialization_alias="saved", description="Keystroke savings (%)")
    acceptance_rate: float = Field(
        serialization_alias="useful", description="Candidate lists with an accepted candidate (%)"
    )
    bigram_f1: float | None = Field(serialization_alias="foresight", description="Paragraph bigram F1 (%)")
    entity_precision: float | None = Field(
        serialization_alias="matching_entities", description="Paragraph entity precision (%)"
    )


def run_typing_evaluation(
    data_directory: DataDirectory, notes: Iterable[RawNote], max_section_count: int, progress: ProgressReporter
) -> TypingEvaluation:
    """Evaluate up to `max_section_count` sections of `notes`, skipping patients stored in `data_directory`."""
    sections = list(split_note_sections(notes))
    with open_note_store(data_directory) as note_store:
        held_out_sections = note_store.select_unknown_patients(sections)
    if not held_out_sections:
        raise YibiError(
            f"All {len(sections):,} sections belong to patients in the library. Hold some patients out of the import."
        )
    service = create_service(data_directory, progress)
    cases = list(build_cases(held_out_sections[:max_section_count]))
    typing_metrics = simulate_typing(
        progress(cases, "Typing"), lambda before, context: service.get_completions(before, "", context)
    )
    return TypingEvaluation(
        sections=len(cases),
        skipped=len(sections) - len(held_out_sections),
        keystroke_savings=typing_metrics.keystroke_savings,
        acceptance_rate=typing_metrics.acceptance_rate,
        bigram_f1=compute_bigram_f1(
            cases, lambda draft, context: [paragraph.text for paragraph in service.get_paragraphs(draft, context)]
        ),
        entity_precision=compute_entity_precision(cases, service),
    )
