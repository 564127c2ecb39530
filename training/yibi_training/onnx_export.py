"""ONNX export and int8 quantization of trained models."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn


def export_onnx(
    model: nn.Module,
    example_inputs: Mapping[str, Tensor],
    dynamic_axes: Mapping[str, list[int]],
    output_path: Path,
    vocabulary_hash: str,
) -> None:
    """Trace `model` and write it to `output_path` as an ONNX graph whose output is named `scores`.

    `example_inputs` names the inputs in positional order, and `dynamic_axes` lists their variable-length axes.
    `vocabulary_hash` is stored in the graph, so that `load_onnx_session` can detect a mismatched vocabulary.
    """
    axis_names = {name: {axis: f"{name}_{axis}" for axis in axes} for name, axes in dynamic_axes.items()}
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but only it exports an LSTM as one variable-length operator.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model.cpu().eval(),
            tuple(example_inputs.values()),
            output_path,
            input_names=list(example_inputs),
            output_names=["scores"],
            dynamic_axes=axis_names,
            opset_version=17,
            dynamo=False,
        )
    onnx_model = onnx.load(output_path)
    onnx_model.graph.output[0].type.tensor_type.ClearField("shape")  # The traced shape fits only `example_inputs`.
    onnx.helper.set_model_props(onnx_model, {"vocabulary": vocabulary_hash})
    onnx.save(onnx_model, output_path)


def quantize_onnx(path: Path) -> None:
    """Quantize the weights of the ONNX model at `path` to int8, in place."""
    logging.disable(logging.WARNING)  # The quantizer logs advice to preprocess, which these models do not need.
    try:
        # `reduce_range` uses 7 bits: on CPUs without VNNI, sums of 8-bit products can saturate.
        quantize_dynamic(path, path, per_channel=True, reduce_range=True)
    finally:
        logging.disable(logging.NOTSET)
