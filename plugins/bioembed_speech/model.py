"""Load a checkpoint strictly, and say which one it is."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NotRequired

import torch
from torch.nn.utils import parametrize

from bioembed import BioembedError, UnavailableError
from bioembed.plugin import file_digest
from bioembed.weights import WeightsIdentity, check_hash
from bioembed_speech.checkpoint import CONFIG, is_hub_name, read_settings, tensor_files
from bioembed_speech.options import HubOptions

_CLASSES = {"wav2vec2": "Wav2Vec2Model", "hubert": "HubertModel"}
# The parts that make the embedding. Heads and the training mask may be present or not.
_USED = re.compile(r"((wav2vec2|hubert)\.)?(feature_extractor|feature_projection|encoder)\.")


class CheckpointIdentity(WeightsIdentity):
    config_sha256: str
    commit: NotRequired[str]


def identify(folder: Path, options: HubOptions) -> CheckpointIdentity:
    """The checkpoint's identity, once its hashes have been checked."""
    files = tensor_files(folder)
    digests = [file_digest(path) for path in files]
    for path, found in zip(files, digests, strict=True):
        if _stated_sha256(path) not in (None, found):
            raise UnavailableError(
                f"{path} does not match the hash that the hub gave for it. "
                f"Delete {path.resolve()} to fetch it again."
            )
    # Of several shards, the hash is that of their hashes, one after the other.
    check_hash(files[0] if len(files) == 1 else "".join(digests).encode(), options.hash, folder)
    joined = hashlib.sha256("".join(digests).encode()).hexdigest()
    mirrored = options.url and is_hub_name(options.name)
    source = f"{options.name} from {options.url}" if mirrored else options.name
    identity: CheckpointIdentity = {
        "sha256": digests[0] if len(files) == 1 else joined,
        "config_sha256": file_digest(folder / CONFIG),
        "source": source,
    }
    if is_hub_name(options.name):
        identity["commit"] = folder.name
    if "ForCTC" in str(read_settings(folder / CONFIG).get("architectures")):
        identity["note"] = (
            f"Its weights are {source}, a fine-tune for speech recognition, "
            f"and not the default {options.official}."
        )
    elif source != options.official:
        identity["note"] = f"Its weights are {source}, not the default {options.official}."
    return identity


def _stated_sha256(path: Path) -> str | None:
    """In Hugging Face's cache a file links to `blobs/ETAG`, and a large file's tag is its SHA-256.

    That blob may link on to a store that repositories share, whose names are hashes of Xet's own.
    """
    blob = path.readlink() if path.is_symlink() else path
    in_cache = blob != path and blob.parent.name == "blobs"
    return blob.name if in_cache and re.fullmatch("[0-9a-f]{64}", blob.name) else None


def unusable(folder: Path, family: str, cause: str | Exception) -> BioembedError:
    if "weights_only" in str(cause):  # that message suggests loading it unsafely
        cause = "it holds more than tensors"
    cause = str(cause).partition("\n")[0].rstrip(".")
    return BioembedError(
        f"Cannot use the checkpoint in {folder}: {cause}. Give another as {family}.weights."
    )


def config_of(folder: Path, family: str) -> dict[str, Any]:
    config = read_settings(folder / CONFIG)
    if (kind := config.get("model_type")) != family:
        raise unusable(folder, family, f"its model_type is '{kind}', not '{family}'")
    return config


def load_model(folder: Path, family: str) -> Any:
    """transformers fills missing tensors with random numbers. Here they are an error."""
    import transformers

    config_of(folder, family)
    model_class = getattr(transformers, _CLASSES[family])
    try:
        with _quiet(transformers.logging):
            model, report = model_class.from_pretrained(
                folder,
                local_files_only=True,
                weights_only=True,
                # Stated here, so that the checkpoint's config cannot name code to fetch and run.
                attn_implementation="sdpa",
                ignore_mismatched_sizes=True,
                output_loading_info=True,
            )
    except Exception as error:
        raise unusable(folder, family, error) from error
    for key, fault in (
        ("missing_keys", "is missing"),
        ("mismatched_keys", "has the wrong shape"),
        ("unexpected_keys", "has no place in its config"),
    ):
        names = [entry if isinstance(entry, str) else entry[0] for entry in report[key]]
        if used := sorted(filter(_USED.match, names)):
            raise unusable(folder, family, f"the tensor {used[0]} {fault}")
    model.to(torch.float32).eval()
    # The weight norm is for training. It would be worked out anew for every clip.
    if parametrize.is_parametrized(positions := model.encoder.pos_conv_embed.conv):
        parametrize.remove_parametrizations(positions, "weight")
    return model


@contextmanager
def _quiet(logging: Any) -> Iterator[None]:
    """Hide transformers' report of the heads that were left out, and its progress bar."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
