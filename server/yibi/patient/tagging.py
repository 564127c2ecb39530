"""Caches the tagger's results for record chunks, and tags in the background what a request has no budget for."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable

from yibi.extraction.annotations import Entity

_MAX_CACHED_CHUNK_COUNT = 16_384
_MAX_QUEUED_CHUNK_COUNT = 2048


class ChunkTagger:
    """A thread-safe LRU cache of `extract_entities`, keyed by text, with at most one background worker."""

    def __init__(self, extract_entities: Callable[[str], list[Entity]]) -> None:
        self._extract_entities = extract_entities
        self._entities_by_text: OrderedDict[str, list[Entity]] = OrderedDict()
        self._queued_texts: OrderedDict[str, None] = OrderedDict()
        self._lock = threading.Lock()
        self._is_worker_running = False

    def get_cached_entities(self, text: str) -> list[Entity] | None:
        """Return the entities of `text`, or None if it is not tagged yet."""
        with self._lock:
            if (entities := self._entities_by_text.get(text)) is not None:
                self._entities_by_text.move_to_end(text)
            return entities

    def tag_chunk(self, text: str) -> list[Entity]:
        """Return the entities of `text`, running the tagger in this thread if they are not cached."""
        if (entities := self.get_cached_entities(text)) is None:
            entities = self._extract_entities(text)
            with self._lock:
                self._entities_by_text[text] = entities
                if len(self._entities_by_text) > _MAX_CACHED_CHUNK_COUNT:
                    self._entities_by_text.popitem(last=False)
        return entities

    def enqueue_chunk(self, text: str) -> None:
        """Queue `text` for the background worker. If the queue is full, a later request queues it again."""
        with self._lock:
            if len(self._queued_texts) < _MAX_QUEUED_CHUNK_COUNT:
                self._queued_texts[text] = None
            if not self._is_worker_running:
                self._is_worker_running = True
                # Not a daemon, because the interpreter must not exit during a call to ONNX Runtime.
                threading.Thread(target=self._run_worker, name="chunk-tagger", daemon=False).start()

    def _run_worker(self) -> None:
        """Tag the queued chunks in order. The tagger yields to completions before each sentence."""
        while True:
            with self._lock:
                if not self._queued_texts or not threading.main_thread().is_alive():
                    self._is_worker_running = False
                    return
                text, _ = self._queued_texts.popitem(last=False)
            try:
                self.tag_chunk(text)
            except Exception as error:  # The message is not logged, since it may quote the record.
                logging.getLogger("yibi").error("Background tagging failed: %s", type(error).__name__)
