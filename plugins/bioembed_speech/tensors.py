"""Identify a checkpoint's tensors, and read them with none of its code."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from safetensors.torch import load_file

from bioembed import UnavailableError
from bioembed.plugin import file_digest
from bioembed.weights import check_hash
from bioembed_speech.checkpoint import CONFIG, EXTRACTORS, is_hub_name, tensor_files
from bioembed_speech.options import HubOptions


def identify(folder: Path, config: dict[str, Any], options: HubOptions) -> dict[str, str]:
    files = tensor_files(folder)
    digests = [_checked_digest(path) for path in files]
    # Of several shards, the hash is that of their hashes, one after the other.
    joined = "".join(digests).encode()
    check_hash(files[0] if len(files) == 1 else joined, options.hash, folder)
    mirrored = options.url and is_hub_name(options.name)
    source = f"{options.name} from {options.url}" if mirrored else options.name
    identity = {
        "sha256": digests[0] if len(files) == 1 else hashlib.sha256(joined).hexdigest(),
        "source": source,
    }
    for path in filter(Path.exists, (folder / name for name in (CONFIG, *EXTRACTORS))):
        identity[f"{path.stem}_sha256"] = file_digest(path)
    if is_hub_name(options.name):
        identity["commit"] = folder.name
    if source != options.official:
        tuned = "ForCTC" in str(config.get("architectures"))
        kind = ", a fine-tune for speech recognition" if tuned else ""
        default = f", not the default {options.official}" if options.official else ""
        identity["note"] = f"Its weights are {source}{kind}{default}."
    return identity


def _checked_digest(path: Path) -> str:
    """In Hugging Face's cache a large file links to `blobs/SHA256`. Only that first link counts."""
    found = file_digest(path)
    stated = path.is_symlink() and re.search(r"blobs.([0-9a-f]{64})$", str(path.readlink()))
    if stated and stated[1] != found:
        raise UnavailableError(
            f"{path} does not match the hash that the hub gave for it. "
            f"Delete {path.resolve()} to fetch it again."
        )
    return found


def read_tensors(folder: Path) -> dict[str, torch.Tensor]:
    tensors: dict[str, torch.Tensor] = {}
    for path in tensor_files(folder):
        plain = path.suffix == ".safetensors"
        try:
            tensors |= load_file(path) if plain else torch.load(path, "cpu", weights_only=True)
        except UnpicklingError as error:  # its message suggests loading the file unsafely
            raise ValueError("it holds more than tensors") from error
    return tensors


def refuse_tensors(missing: Iterable[str], misshapen: Iterable[str], extra: Iterable[str]) -> None:
    faults = "is missing", "has the wrong shape", "has no place in its config"
    for names, fault in zip((missing, misshapen, extra), faults, strict=True):
        if name := min(names, default=None):
            raise ValueError(f"the tensor {name} {fault}")
