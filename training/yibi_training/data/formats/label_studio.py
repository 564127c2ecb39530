"""The Label Studio JSON task format. Its offsets count code points."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, get_args
from xml.sax.saxutils import quoteattr

from pydantic import BaseModel

from yibi.extraction.annotations import Assertion
from yibi_training.data.documents import Document, collect_labels, collect_signatures
from yibi_training.data.formats.builder import DocumentBuilder


class _Region(BaseModel):
    start: int
    end: int
    text: str | None = None
    labels: list[str] = []

    def add_mentions(self, builder: DocumentBuilder, key: str | None = None, assertion: str | None = None) -> None:
        """Add a mention with `assertion` to `builder` for each label of this region. Only the first gets `key`."""
        expected_text = self.text and self.text.replace(
            "\\n", "\n"
        )  # Label Studio escapes line breaks in selected text.
        for index, label in enumerate(self.labels or [""]):
            builder.add_mention(
                self.start,
                self.end,
                label,
                key=None if index else key,
                expected_text=expected_text,
                assertion=assertion,
            )


class _Result(BaseModel):
    type: str
    id: str | None = None
    from_name: str = ""
    to_name: str = ""
    value: dict[str, Any] = {}
    from_id: str = ""
    to_id: str = ""
    direction: Literal["right", "left", "bi"] = "right"
    labels: list[str] | None = None


class _Choices(BaseModel):
    choices: list[str] = []


class _Annotation(BaseModel):
    result: list[_Result]
    was_cancelled: bool = False
    ground_truth: bool = False


class Task(BaseModel):
    """One task of a JSON export. Predictions are ignored, so a task without a submitted annotation is skipped."""

    data: dict[str, Any]
    annotations: list[_Annotation] = []

    def iter_builders(self, location: str) -> Iterator[DocumentBuilder]:
        """Yield a builder for the ground truth annotation, or else the last submitted one, identified by `location`."""
        submitted_annotations = [annotation for annotation in self.annotations if not annotation.was_cancelled]
        if not submitted_annotations:
            return
        results = max(reversed(submitted_annotations), key=lambda annotation: annotation.ground_truth).result
        text_fields = {name: value for name, value in self.data.items() if isinstance(value, str)}
        candidate_names = [
            *(result.to_name for result in results),
            "text",
            *(text_fields if len(text_fields) == 1 else []),
        ]
        builder = DocumentBuilder(
            location, next((text_fields[name] for name in candidate_names if name in text_fields), "")
        )
        if text_fields.keys() & candidate_names:
            _add_results(builder, results)
        else:
            builder.add_error("the task's data has no `text` field. Rename the labelled field to `text`.")
        yield builder


class MinimalTask(BaseModel):
    """One task of a JSON-MIN export, which has no relations."""

    text: str
    label: list[_Region] = []

    def iter_builders(self, location: str) -> Iterator[DocumentBuilder]:
        """Yield a builder for this task, identified by `location`."""
        builder = DocumentBuilder(location, self.text)
        for region in self.label:
            region.add_mentions(builder)
        yield builder


def _add_results(builder: DocumentBuilder, results: list[_Result]) -> None:
    """Add the mentions, assertions and relations in `results` to `builder`."""
    choices_by_region = (
        (result.id, _Choices(**result.value).choices) for result in results if result.from_name == "assertion"
    )
    assertions = {key: choices[0] for key, choices in choices_by_region if choices}
    for result in results:
        if result.type == "labels":
            _Region(**result.value).add_mentions(builder, result.id, assertions.get(result.id))
    for result in results:
        if result.type == "relation":
            head, tail = (
                (result.to_id, result.from_id) if result.direction == "left" else (result.from_id, result.to_id)
            )
            for label in result.labels or [""]:
                builder.add_relation(head, tail, label)


def serialize_documents(documents: Sequence[Document], as_predictions: bool) -> str:
    """Return `documents` as a JSON array of tasks.

    With `as_predictions`, the labels are written as predictions for a user to correct and submit.
    """
    field_name, metadata = ("predictions", {"model_version": "yibi"}) if as_predictions else ("annotations", {})
    tasks = [
        {"data": {"text": document.text}, field_name: [{**metadata, "result": list(_iter_results(document))}]}
        for document in documents
    ]
    return json.dumps(tasks, ensure_ascii=False, indent=1) + "\n"


def build_configuration(documents: Sequence[Document]) -> str:
    """Return the XML labelling configuration for the labels and relation types in `documents`."""
    relation_types = sorted({relation_type for relation_type, _, _ in collect_signatures(documents)})
    lines = [
        "<View>",
        *(
            ["  <Relations>", *_format_option_elements("Relation", relation_types), "  </Relations>"]
            if relation_types
            else []
        ),
        '  <Labels name="label" toName="text">',
        *_format_option_elements("Label", collect_labels(documents)),
        "  </Labels>",
        '  <Text name="text" value="$text"/>',
        '  <Choices name="assertion" toName="text" perRegion="true" showInline="true">',
        *_format_option_elements("Choice", get_args(Assertion)),
        "  </Choices>",
        "</View>",
    ]
    return "\n".join(lines) + "\n"


def _format_option_elements(tag: str, values: Sequence[str]) -> list[str]:
    """Return an XML element named `tag` for each of `values`."""
    return [f"    <{tag} value={quoteattr(value)}/>" for value in values]


def _iter_results(document: Document) -> Iterator[dict[str, object]]:
    """Yield the Label Studio result objects for the mentions, assertions and relations of `document`."""
    for index, mention in enumerate(document.mentions):
        region = {"id": f"m{index}", "to_name": "text"}
        span = {"start": mention.start, "end": mention.end, "text": document.get_mention_text(mention)}
        yield {**region, "from_name": "label", "type": "labels", "value": {**span, "labels": [mention.label]}}
        if mention.assertion:
            value = {**span, "choices": [mention.assertion]}
            yield {**region, "from_name": "assertion", "type": "choices", "value": value}
    for relation in document.relations:
        endpoints = {"from_id": f"m{relation.head}", "to_id": f"m{relation.tail}"}
        yield {**endpoints, "type": "relation", "direction": "right", "labels": [relation.type]}
