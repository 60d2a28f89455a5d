"""A loopback file server and checkpoints of random weights, for the pretrained models' tests."""

import gzip
import hashlib
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def cosines(first, second):
    norms = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    return (first * second).sum(-1) / norms


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append((self.command, self.path, self.headers.get("Range")))
        fault = server.faults.pop(0) if server.faults else None
        content = server.files.get(self.path)
        if isinstance(fault, int):
            return self.answer(fault)
        if isinstance(fault, tuple):
            return self.answer(*fault)
        if content is None:
            return self.answer(404, {"X-Error-Code": "EntryNotFound"})
        if isinstance(content, str):
            return self.answer(302, {"Location": content})
        tag = f'"{sha256(content)}"'
        headers = {"ETag": tag} if server.tags else {}
        status, size = 200, len(content)
        wanted = self.headers.get("Range")
        if wanted and server.ranges and self.headers.get("If-Range", tag) == tag:
            start = 1 if fault == "wrong part" else int(wanted[len("bytes=") : -1])
            if start >= size:
                return self.answer(416, {"Content-Range": f"bytes */{size}"})
            status, content = 206, content[start:]
            headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        self.answer(status, headers, content, len(content) // 2 if fault == "cut" else None)

    do_HEAD = do_GET

    def answer(self, status, headers=None, content=b"", stop=None):
        self.send_response(status)
        # The commit is what Hugging Face's client needs to take this for a hub.
        fixed = {"Content-Length": len(content), "X-Repo-Commit": "c" * 40}
        for name, value in {**fixed, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[:stop])

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(files, faults=(), ranges=True, tags=True):
    """Serve `files`, which maps a path to bytes or to a redirect.

    Each request takes the next of `faults`: a status, alone or with headers, "cut",
    "wrong part" or None.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.faults, server.requests = files, list(faults), []
        server.ranges, server.tags = ranges, tags
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def birdnet_file():
    pytest.importorskip("ai_edge_litert")
    if not os.environ.get("BIOEMBED_TEST_BIRDNET"):
        pytest.skip("needs BirdNET 2.4's FP32 .tflite file: set BIOEMBED_TEST_BIRDNET")
    return Path(os.environ["BIOEMBED_TEST_BIRDNET"])


def write_birdnet(path, seed=0):
    """The real model, or for another seed the same with one of its kernels negated."""
    content = bytearray(birdnet_file().read_bytes())
    if seed:
        from ai_edge_litert.schema_py_generated import Model

        model = Model.GetRootAs(content)
        tensors = map(model.Subgraphs(0).Tensors, range(model.Subgraphs(0).TensorsLength()))
        kernel = next(t for t in tensors if t.ShapeLength() == 4 and t.Shape(0) == 1024)
        model.Buffers(kernel.Buffer()).DataAsNumpy().view("<f4")[:] *= -1
    path.write_bytes(content)
    return path


def write_openl3(path, seed=0, change=None, root="/", text=str):
    """Random weights in the official layout, gzipped if the name says so."""
    import h5py

    rng, layers = np.random.default_rng(seed), {}
    # Names that count down, so that a reader which sorts them goes wrong.
    for number, (i, o) in enumerate(pairwise((1, 64, 64, 128, 128, 256, 256, 512, 512))):
        layers[f"norm_{9 - number}"] = list(rng.uniform(0.5, 1.5, (4, i)))
        layers[f"conv_{9 - number}"] = [rng.normal(0, (9 * i) ** -0.5, (3, 3, i, o)), np.zeros(o)]
        layers[f"activation_{number}"] = []
    if change:
        change(layers)
    with h5py.File(path, "w") as file:
        top = file.require_group(root)
        top.attrs["layer_names"] = _names(layers, text)
        for name, arrays in layers.items():
            group = top.create_group(name)
            names = [f"{name}/{9 - index}:0" for index in range(len(arrays))]
            group.attrs["weight_names"] = _names(names, text)
            for each, array in zip(names, arrays, strict=True):
                group[each] = array.astype(np.float32)
    if path.suffix == ".gz":
        path.write_bytes(gzip.compress(path.read_bytes(), compresslevel=0))
    return path


def _names(names, text):
    return np.array(list(names), dtype="S") if text is bytes else list(names)


def write_vqapc(path, seed=0, change=None, hidden=24, layers=3, residual=True, **audio):
    """Random weights in s3prl's layout."""
    import torch

    torch.manual_seed(seed)
    audio = {"feat_type": "fbank", "feat_dim": 80, "frame_length": 25, "frame_shift": 10, **audio}
    sizes = [audio["feat_dim"], *[hidden] * layers]
    network = torch.nn.Module()
    network.rnn_layers = torch.nn.ModuleList(torch.nn.GRU(*pair) for pair in pairwise(sizes))
    network.postnet = torch.nn.Linear(hidden, sizes[0])
    paras = {"num_layers": layers, "hidden_size": hidden, "dropout": 0.1, "residual": residual}
    saved = {
        "config": {"data": {"audio": audio}, "model": {"paras": paras}},
        "model": network.state_dict(),
    }
    if change:
        change(saved)
    torch.save(saved, path)
    return path


def write_speech(folder, seed=0, architecture="Wav2Vec2Model", shard="1GB", **config):
    """A tiny model of random weights with the published models' strides."""
    import torch

    model_class = getattr(pytest.importorskip("transformers"), architecture)
    torch.manual_seed(seed)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 32, "conv_dim": (8,) * 7, "num_conv_pos_embedding_groups": 2}
    model = model_class(model_class.config_class(**sizes, initializer_range=0.3, **config))
    model.save_pretrained(folder, max_shard_size=shard)
    return folder


def write_hubert(folder, seed=0):
    return write_speech(folder, seed, "HubertModel")


def write_whisper(folder, seed=0, architecture="WhisperForConditionalGeneration", **config):
    """A tiny model of random weights."""
    import torch

    model_class = getattr(pytest.importorskip("transformers"), architecture)
    torch.manual_seed(seed)
    sizes = {"d_model": 16, "encoder_layers": 3, "decoder_layers": 1, "encoder_ffn_dim": 32}
    sizes |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2, "decoder_ffn_dim": 8}
    model_class(model_class.config_class(**sizes, init_std=0.3, **config)).save_pretrained(folder)
    return folder


def write_ast(folder, seed=0):
    """A tiny model of random weights with a window of 100 frames, and its feature extractor."""
    import torch

    transformers = pytest.importorskip("transformers")
    torch.manual_seed(seed)
    spectrogram = {"max_length": 100, "num_mel_bins": 40}
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = transformers.ASTConfig(**spectrogram, **sizes, intermediate_size=32)
    config.initializer_range = 0.3
    transformers.ASTForAudioClassification(config).save_pretrained(folder)
    transformers.ASTFeatureExtractor(**spectrogram).save_pretrained(folder)
    return folder


def small_model(name, folder):
    """The options of `openl3` or `wav2vec2` with random weights that are written now."""
    if name == "openl3":
        return {"weights": write_openl3(folder / "w.h5"), "input": "mel128", "center": False}
    return {"weights": write_speech(folder / "model"), "layer": "auto"}
