"""The model directory format: `entities/` and `relations/`, each with a meta.json and a model.onnx.

A model directory contains no executable code.
"""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from yibi.core.errors import YibiError, format_validation_error

FORMAT_VERSION = 1
METADATA_FILENAME = "meta.json"
ONNX_FILENAME = "model.onnx"


class VersionedFile(BaseModel):
    """Base model for a JSON file that records its format version."""

    format: int = FORMAT_VERSION


class ModelMetadata(VersionedFile):
    """The fields common to every meta.json. Each model component adds its labels."""

    sources: list[str]
    scores: dict[str, Any] = {}
    training: dict[str, Any] = {}  # training hyperparameters


def read_model_json[Model: BaseModel](path: Path, model_type: type[Model]) -> Model:
    """Read the JSON file at `path` as `model_type`. Raise `YibiError` if it is missing, invalid or too new."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if (version := VersionedFile.model_validate_json(text).format) > FORMAT_VERSION:
            raise YibiError(
                f"{path} was written by a newer Yibi (format {version}; supported up to {FORMAT_VERSION}). "
                "Upgrade Yibi to use this model."
            )
        return model_type.model_validate_json(text)
    except FileNotFoundError:
        raise YibiError(f"{path} is missing. Copy the entire model directory again.") from None
    except UnicodeDecodeError:
        raise YibiError(f"{path} is not UTF-8. Save the file with UTF-8 encoding.") from None
    except ValidationError as error:
        raise YibiError(f"{path}: {format_validation_error(error)}") from None


def load_onnx_session(path: Path, vocabulary_hash: str | None = None) -> Any:
    """Return a single-threaded ONNX Runtime session for `path`. Requests and imports provide the parallelism.

    If `vocabulary_hash` is given, it must equal the hash in the model's metadata, because ids from another model's
    vocabulary would silently produce meaningless output.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for the Windows ETW backend, which ignores ORT_DISABLE_TELEMETRY
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = False  # The arena would permanently retain the memory of the longest input.
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions have no narrower common base class.
        raise YibiError(f"{path} is missing or damaged. Copy the entire model directory again. ({error})") from None
    if vocabulary_hash and session.get_modelmeta().custom_metadata_map.get("vocabulary") != vocabulary_hash:
        raise YibiError(f"The files in {path.parent} belong to different models. Copy the entire directory again.")
    return session
