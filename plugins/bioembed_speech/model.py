"""Load any audio encoder that transformers has the code for."""

import re
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.utils import parametrize

from bioembed.weights import probe_sound
from bioembed_speech.checkpoint import EXTRACTORS
from bioembed_speech.embedder import LayerEmbedder
from bioembed_speech.front_ends import Ast, Clap, FrontEnd, Waveform
from bioembed_speech.tensors import read_tensors, refuse_tensors

_FRONT_ENDS = {"Wav2Vec2": Waveform, "AST": Ast, "Clap": Clap}


class Transformers(LayerEmbedder):
    def read(self, folder: Path, config: dict[str, Any]) -> tuple[Any, FrontEnd]:
        with _quiet(), warnings.catch_warnings(action="ignore"):
            encoder = _encoder(folder, config)
            if any((folder / name).exists() for name in EXTRACTORS):
                auto = transformers.AutoFeatureExtractor
                extractor = auto.from_pretrained(folder, trust_remote_code=False, dither=0.0)
            elif self._options.official:
                extractor = transformers.Wav2Vec2FeatureExtractor()
            else:
                raise ValueError(f"it lacks {EXTRACTORS[0]}, which its feature extractor saves")
            name = type(extractor).__name__.removesuffix("FeatureExtractor")
            rate = self._species.rate_for(extractor.sampling_rate)
            front = _FRONT_ENDS.get(name, FrontEnd)(extractor, encoder.config, rate)
            front.shortest = _shortest(encoder, front)
        return encoder, front


def _encoder(folder: Path, settings: dict[str, Any]) -> Any:
    if (kind := settings["model_type"]) not in transformers.CONFIG_MAPPING:
        raise ValueError(f"transformers has no model_type '{kind}', and no remote code is run")
    if settings.get("quantization_config"):
        raise ValueError("it is quantised")
    config = transformers.CONFIG_MAPPING[kind].from_dict(settings | {"return_dict": True})
    model_class = transformers.MODEL_MAPPING.get(type(config), None)
    model_class = model_class or getattr(transformers, settings["architectures"][0])
    model, report = model_class.from_pretrained(
        None,  # shown no folder, it reads only the tensors that were hashed
        config=config,
        state_dict=read_tensors(folder),
        dtype=torch.float32,
        # These two could otherwise fetch code from the hub.
        attn_implementation="sdpa" if model_class._supports_sdpa else "eager",
        use_kernels=False,
        ignore_mismatched_sizes=True,
        output_loading_info=True,
    )
    inner = {n for n, x in model.named_children() if isinstance(x, transformers.PreTrainedModel)}
    place = min(inner & {"audio_model", "encoder"}, default="")
    encoder = model.get_submodule(place)
    if encoder.main_input_name not in ("input_values", "input_features"):
        raise ValueError(f"its model_type '{kind}' is not that of an audio encoder")
    encoder.adapter = None  # it shortens the output for a decoder
    # transformers fills gaps with random numbers. Only heads and the training mask may have any.
    used = re.compile(rf"{place}\b(?!masked_spec_embed|adapter\.)").match
    # A head may share the name of an encoder's part, but then it has no parts of its own.
    parts = "|".join(dict(encoder.named_children()))
    inside = re.compile(rf"({model.base_model_prefix}\.)?{place}\.?({parts})\..+\.(weight|bias)$")
    misshapen = filter(used, (name for name, *_ in report["mismatched_keys"]))
    extra = filter(inside.match, report["unexpected_keys"])
    refuse_tensors(filter(used, report["missing_keys"]), misshapen, extra)
    for part in list(encoder.modules()):
        if parametrize.is_parametrized(part, "weight"):  # else worked out anew for every clip
            parametrize.remove_parametrizations(part, "weight")
    return encoder.eval()


@torch.inference_mode()
def _shortest(encoder: Any, front: FrontEnd) -> int:
    """A length that gives a frame. No config states it, and for most models it is 400 samples."""
    for samples in (400, 800, 1600, 3200, 6400):
        with suppress(RuntimeError, ValueError, KeyError, TypeError):
            inputs, heard = next(front.pieces(probe_sound(samples, 1)))
            if heard and encoder(**inputs)["last_hidden_state"].mean().isfinite():
                return samples
    raise ValueError("it makes no hidden states of what its feature extractor gives")


def _quiet() -> ExitStack:
    """Hide transformers' report of the heads that were left out, and its progress bar."""
    logging, restore = transformers.logging, ExitStack()
    restore.callback(logging.set_verbosity, logging.get_verbosity())
    if logging.is_progress_bar_enabled():
        restore.callback(logging.enable_progress_bar)
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    return restore
