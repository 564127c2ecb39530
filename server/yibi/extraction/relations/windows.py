"""Sentence windows: the spans of text within which mentions can be related."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from yibi.text.segmentation import split_sentences

# The pair count is quadratic in the mention count, so a sentence that exceeds either limit is split.
MAX_MENTION_COUNT = 64
MAX_WINDOW_LENGTH = 600
CONTEXT_LENGTH = 40  # characters included before the first mention and after the last
BATCH_COST = 2000  # in characters; keeps the model's activations within the CPU cache


class MentionSpan(NamedTuple):
    """The offsets and label index of a mention."""

    start: int
    end: int
    label: int
    mention_index: int  # index in the caller's mention list


class SentenceWindow(NamedTuple):
    """The text of a window, and its mentions with offsets relative to that text."""

    text: str
    spans: list[MentionSpan]  # sorted by start, longest first


def split_windows(text: str, spans: Iterable[MentionSpan]) -> Iterator[SentenceWindow]:
    """Yield a window for each sentence of `text` that contains at least two of `spans`.

    A mention belongs to the sentence in which it starts.
    """
    sorted_spans = sorted(
        (span for span in spans if span.end - span.start <= MAX_WINDOW_LENGTH), key=lambda span: (span.start, -span.end)
    )
    next_index = 0
    for sentence_start, sentence_end in split_sentences(text):
        while next_index < len(sorted_spans) and sorted_spans[next_index].start < sentence_end:
            window_spans = sorted_spans[next_index : next_index + MAX_MENTION_COUNT]
            max_start = min(sentence_end, window_spans[0].start + MAX_WINDOW_LENGTH)
            window_spans = [span for span in window_spans if span.start < max_start]
            next_index += len(window_spans)
            if len(window_spans) > 1:
                first_start, last_end = window_spans[0].start, max(span.end for span in window_spans)
                window_start = min(first_start, max(sentence_start, first_start - CONTEXT_LENGTH))
                window_end = max(last_end, min(sentence_end, last_end + CONTEXT_LENGTH))
                relative_spans = [
                    MentionSpan(span.start - window_start, span.end - window_start, span.label, span.mention_index)
                    for span in window_spans
                ]
                yield SentenceWindow(text[window_start:window_end], relative_spans)


def batch_windows(
    windows: Iterable[SentenceWindow], batch_cost: int = BATCH_COST
) -> Iterator[Sequence[SentenceWindow]]:
    """Group `windows` into batches, ending each batch when its estimated cost reaches `batch_cost`."""
    batch: list[SentenceWindow] = []
    current_cost = 0
    for window in windows:
        batch.append(window)
        current_cost += len(window.text) + len(window.spans) ** 2 // 4  # Pairs add to the cost.
        if current_cost >= batch_cost:
            yield batch
            batch, current_cost = [], 0
    if batch:
        yield batch
