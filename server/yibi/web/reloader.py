"""Reloading of a running service's indexes and extraction model."""

import gc
from pathlib import Path

from yibi.core.file_cache import FileBackedValue
from yibi.extraction.model_store import ACTIVE_MODEL_FILENAME, get_active_model_directory
from yibi.extraction.pipeline import Extractor
from yibi.indexing.index_set import IndexManifest
from yibi.service import AssistantService


class ServiceReloader:
    """Keeps `service` on the active indexes and model of its data directory."""

    def __init__(self, service: AssistantService) -> None:
        self._service = service
        self._loaded_manifest: IndexManifest | None = None
        self.model_directory = get_active_model_directory(service.data_directory)
        self._active_model = FileBackedValue(service.data_directory.root / ACTIVE_MODEL_FILENAME, self._load_model)

    def reload_if_changed(self) -> None:
        """Switch to new indexes or a new model. Call this periodically: an idle server must also release old files."""
        if (manifest := self._service.active_indexes.get().manifest) is not self._loaded_manifest:
            self._loaded_manifest = manifest
            _freeze_live_objects()
        self.model_directory, self._service.extractor = self._active_model.get()

    def _load_model(self) -> tuple[Path, Extractor]:
        """Return the active model's directory and extractor, reusing the current extractor if it is unchanged."""
        model_directory = get_active_model_directory(self._service.data_directory)
        if model_directory == self.model_directory:
            return model_directory, self._service.extractor
        return model_directory, Extractor.load(model_directory, self._service.data_directory)


def _freeze_live_objects() -> None:
    """Collect garbage and exclude the survivors from later collections, which would stall a request for 50 ms."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
