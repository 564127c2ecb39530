"""The version of the processing that turns a raw note into a stored one: the detectors and the extraction model."""

from xxhash import xxh3_64_hexdigest

from yibi.core.checksums import compute_checksums
from yibi.core.data_directory import DataDirectory
from yibi.deidentification.identifiers import DETECTOR_VERSION
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY, MODEL_COMPONENTS, get_active_model_directory


def compute_processing_version(data_directory: DataDirectory) -> str:
    """Return a string that changes with the detectors, and with the content of the active model of `data_directory`."""
    model_directory = get_active_model_directory(data_directory)
    component_directories = [
        (model_directory if (model_directory / component).exists() else DEFAULT_MODEL_DIRECTORY) / component
        for component in MODEL_COMPONENTS
    ]
    checksums = compute_checksums([path for directory in component_directories for path in sorted(directory.glob("*"))])
    return f"{DETECTOR_VERSION}:{xxh3_64_hexdigest(''.join(checksums).encode())}"
