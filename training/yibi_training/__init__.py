"""Training, export and evaluation of extraction models. Requires the `train` extra."""

import yibi  # noqa: F401 - disables telemetry before any module here imports onnxruntime or transformers
