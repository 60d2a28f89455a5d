"""Small ONNX graphs of random weights, with the inputs and outputs that a test asks for."""

from importlib.util import find_spec

import numpy as np
import pytest

FRAME, STRIDE = 400, 320  # as in AVES


def kernels(size, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, (size, 1, FRAME)).astype(np.float32)


def frames_of(waveform, size=8):
    """What `frames` holds in a graph of seed 0, by numpy: (time, size)."""
    windows = np.lib.stride_tricks.sliding_window_view(waveform, FRAME)[::STRIDE]
    return np.abs(windows @ kernels(size)[:, 0].T)


def write_graph(path, signature, body, size=8, seed=0, external=None):
    """`body` is ONNX's text form. It makes `audio` of (batch, 1, samples), then from that:

    `maps` of (batch, size, time), `frames` of (batch, time, size) and `mean` of (batch, size).
    """
    if find_spec("onnxruntime") is None:  # the plugin must be the first to import it
        pytest.skip("needs the extra `onnx`")
    onnx = pytest.importorskip("onnx")
    before, _, after = body.partition("...")
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        model {signature} {{
            one = Constant <value = int64[1] {{1}}> ()
            {before}
            filtered = Conv <strides = [{STRIDE}]> (audio, kernels)
            maps = Abs (filtered)
            frames = Transpose <perm = [0, 2, 1]> (maps)
            mean = ReduceMean <axes = [1], keepdims = 0> (frames)
            {after}
        }}""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(kernels(size, seed), "kernels"))
    onnx.save(model, path, "protobuf", save_as_external_data=bool(external), location=external)
    return path


def write_onnx(path, seed=0, **more):
    signature = "(float[B, N] wave) => (float[B, T, 8] frames)"
    return write_graph(path, signature, "audio = Unsqueeze (wave, one)", seed=seed, **more)


def write_perch(path, seed=0):
    signature = "(float[B, 160000] inputs) => (float[B, T, 1536] frames, float[B, 1536] embedding)"
    body = "audio = Unsqueeze (inputs, one) ... embedding = Identity (mean)"
    return write_graph(path, signature, body, 1536, seed)


def write_birdnet3(path, seed=0):
    """It divides by the level, so silence gives NaN, as it does in the real one."""
    signature = "(float[B, N] input) => (float[B, 1280] predictions, float[B, 1280] mean)"
    body = """level = ReduceMax <axes = [1]> (input)
        scaled = Div (input, level)
        audio = Unsqueeze (scaled, one) ... predictions = Sigmoid (mean)"""
    return write_graph(path, signature, body, 1280, seed)


def write_aves(path, seed=0, size=768):
    signature = f"(float[B, N] input) => (float[B, T, {size}] frames)"
    return write_graph(path, signature, "audio = Unsqueeze (input, one)", size, seed)
