"""Yibi (医笔): a writing assistant for Chinese clinical notes."""

import os

__version__ = "0.2.0"

# ONNX Runtime and the Hugging Face libraries upload telemetry by default, and read these variables when they load.
# Every entry point and worker process imports this package first. An inherited value is overridden on purpose.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
