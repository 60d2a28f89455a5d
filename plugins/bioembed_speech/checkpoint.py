"""Find a checkpoint in a folder or in Hugging Face's cache, or fetch it from the hub."""

import hashlib
import json
import logging
import os
import re
from pathlib import Path
from typing import Any

from bioembed import BioembedError, Readiness, UnavailableError
from bioembed.plugin import cache_root, offline
from bioembed.weights import missing_package
from bioembed_speech.options import HubOptions

log = logging.getLogger("bioembed")

CONFIG = "config.json"
PREPROCESSOR = "preprocessor_config.json"
# In the order in which transformers prefers them.
_TENSORS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)


def readiness(options: HubOptions) -> Readiness:
    if folder := _on_disk(options):
        return Readiness("ready", f"Weights: {folder}")
    if not is_hub_name(options.name):
        return Readiness(
            "unavailable",
            f"{options.name} is not a folder with {CONFIG} and {_TENSORS[0]} or {_TENSORS[2]}. "
            f"Put a checkpoint there, or correct {options.family}.weights.",
        )
    if offline():
        problem = f"{options.name} is not on this machine, and BIOEMBED_OFFLINE is set."
        return Readiness("unavailable", f"{problem} {_remedy(options)}")
    return Readiness("download", f"Downloads {_address(options)} to {_hub_cache(options)}")


def readiness_on_transformers(options: HubOptions) -> Readiness:
    return missing_package("transformers", "transformers") or readiness(options)


def checkpoint_folder(options: HubOptions, found: Readiness) -> Path:
    """The folder to load. A checkpoint that is on disk opens no connection."""
    if found.state == "unavailable":
        raise UnavailableError(found.detail)
    return _on_disk(options) or _download(options)


def is_hub_name(name: str) -> bool:
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    try:
        validate_repo_id(name)
    except ValueError:
        return False
    return "/" in name and not os.path.exists(name)


def tensor_files(folder: Path) -> list[Path]:
    """The files that transformers will read tensors from; none if the folder has no weights."""
    for name in _TENSORS:
        if (folder / name).is_file():
            return [folder / each for each in _shards(folder / name) or [name]]
    return []


def read_settings(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        if not isinstance(content, dict):
            raise ValueError("it is not a JSON object")
    except (OSError, ValueError) as error:
        raise BioembedError(f"Cannot read {path}: {error}. Replace the file.") from error
    return content


def _shards(path: Path) -> list[str]:
    if path.suffix != ".json":
        return []
    places = read_settings(path).get("weight_map")
    names = sorted(set(map(str, places.values()))) if isinstance(places, dict) else []
    if not names or not all(re.fullmatch(r"\w[\w.-]*", name) for name in names):
        raise BioembedError(f"{path} does not list files in its own folder. Replace the file.")
    return names


def _on_disk(options: HubOptions) -> Path | None:
    if is_hub_name(options.name):
        from huggingface_hub import try_to_load_from_cache

        config, preprocessor = (
            try_to_load_from_cache(options.name, name, _hub_cache(options), options.revision)
            for name in (CONFIG, PREPROCESSOR)
        )
        # Other programs fetch the model alone, and the preprocessor decides how audio is scaled.
        # It must be cached, or be known not to exist.
        if not isinstance(config, str) or preprocessor is None:
            return None
        folder = Path(config).parent
    else:
        folder = Path(os.path.expanduser(options.name))
        folder = folder.parent if folder.name in _TENSORS and folder.is_file() else folder
    files = tensor_files(folder)
    return folder if files and all(path.is_file() for path in [folder / CONFIG, *files]) else None


def _hub_cache(options: HubOptions) -> Path:
    from huggingface_hub import constants

    if options.url:  # what a mirror sends must never stand in for the hub's own files
        mirror = hashlib.sha256(_endpoint(options).encode()).hexdigest()[:16]
        return cache_root() / "weights" / options.family / mirror
    # The constant is fixed at import, and a program may set the variable later.
    return Path(os.environ.get("HF_HUB_CACHE") or constants.HF_HUB_CACHE).expanduser()


def _endpoint(options: HubOptions) -> str:
    return (options.url or os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")


def _address(options: HubOptions) -> str:
    return f"{_endpoint(options)}/{options.name}"


def _remedy(options: HubOptions) -> str:
    return (
        f"Fetch {CONFIG}, {PREPROCESSOR} and {_TENSORS[0]} or {_TENSORS[2]} from "
        f"{_address(options)} into a folder, and pass --set {options.family}.weights=FOLDER."
    )


def _download(options: HubOptions) -> Path:
    log.info("Downloading %s", _address(options))
    if config := _fetch(options, CONFIG):
        _fetch(options, PREPROCESSOR)
        if tensors := next(filter(None, (_fetch(options, name) for name in _TENSORS)), None):
            shards = [_fetch(options, name) for name in _shards(tensors)]
            if all(shards):
                return config.parent
    raise UnavailableError(
        f"{_address(options)} has no complete transformers checkpoint. "
        f"Correct {options.family}.weights."
    )


def _fetch(options: HubOptions, name: str) -> Path | None:
    """One file, or None if the hub says that the repository has no such file."""
    from huggingface_hub import errors, hf_hub_download

    try:
        path = hf_hub_download(
            options.name,
            name,
            revision=options.revision,
            cache_dir=_hub_cache(options),
            endpoint=_endpoint(options),
            token=False if options.url else None,  # the user's token is for their hub only
        )
    except Exception as error:  # which HTTP library raises depends on huggingface_hub's version
        unreached = isinstance(error, errors.LocalEntryNotFoundError)
        if isinstance(error, errors.EntryNotFoundError) and not unreached:
            return None
        cause = (error.__cause__ if unreached else None) or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        reason = f"HTTP {status}" if status else str(cause).partition("\n")[0].rstrip(".")
        raise UnavailableError(
            f"Cannot download {name} of {options.name}: {reason}. {_remedy(options)}"
        ) from error
    return Path(path)
