"""The HTML import report: note counts, topics, and the perplexities that determined the topic count."""

from pathlib import Path

from jinja2 import Environment

from yibi.indexing.index_set import TOPIC_MODEL_DIRNAME, IndexManifest
from yibi.paragraphs.topic_model import TopicModel

REPORT_FILENAME = "import-report.html"
_TERMS_PER_TOPIC = 10


def render_import_report(index_directory: Path, section_counts: list[tuple[str | None, str | None, int, int]]) -> str:
    """Return the report for `index_directory` as HTML.

    `section_counts` has rows of `(department, section, note_count, patient_count)`.
    """
    topic_model = TopicModel.load(index_directory / TOPIC_MODEL_DIRNAME)
    # A term is relevant to a topic if it is both frequent in the topic and specific to it.
    relevance = topic_model.term_probabilities**1.6 / topic_model.term_probabilities.sum(1, keepdims=True)
    topic_terms = [
        [topic_model.metadata.vocabulary[term_id] for term_id in (-term_scores).argsort()[:_TERMS_PER_TOPIC]]
        for term_scores in relevance.T
    ]
    template_source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    template = Environment(autoescape=True).from_string(template_source)
    return template.render(
        manifest=IndexManifest.load(index_directory),
        section_counts=section_counts,
        perplexities=topic_model.metadata.perplexities,
        topic_terms=topic_terms,
    )
