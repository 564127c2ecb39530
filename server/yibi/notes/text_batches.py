"""Applies a CPU-bound function to many texts, in batches and once per distinct text."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched, chain

from yibi.core.processes import run_in_process_pool
from yibi.core.progress import ProgressReporter

_BATCH_SIZE = 250  # texts per job: enough to amortize loading a model


def map_texts[Result](
    process_batch: Callable[[Sequence[str]], list[Result]],
    texts: Sequence[str],
    progress: ProgressReporter,
    description: str,
) -> list[Result]:
    """Return the result of `process_batch` for each of `texts`, reporting to `progress` under `description`."""
    unique_texts = dict.fromkeys(texts)
    jobs = [partial(process_batch, batch) for batch in batched(unique_texts, _BATCH_SIZE, strict=False)]
    batch_results = run_in_process_pool(jobs, sum(map(len, unique_texts)), progress, description)
    result_by_text = dict(zip(unique_texts, chain.from_iterable(batch_results), strict=True))
    return [result_by_text[text] for text in texts]
