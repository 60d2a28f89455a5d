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
from bioembed_speech.options import HubOptions, WhisperOptions

CONFIG = "config.json"
# A feature extractor saves the first. Since transformers 5, a processor saves only the second.
EXTRACTORS = ("preprocessor_config.json", "processor_config.json")
_WHOLE = ("model.safetensors", "pytorch_model.bin")  # in the order of preference
_TENSORS = tuple(name + suffix for name in _WHOLE for suffix in ("", ".index.json"))


def readiness(options: HubOptions) -> Readiness:
    missing = missing_package("transformers", "transformers")
    if missing and not isinstance(options, WhisperOptions):
        return missing
    if not options.name:
        return Readiness("unavailable", f"Set {options.family}.weights to OWNER/NAME or a folder.")
    if folder := _on_disk(options):
        return Readiness("ready", f"Weights: {folder}")
    if not is_hub_name(options.name):
        return Readiness(
            "unavailable",
            f"{options.name} is not a folder with {CONFIG} and {' or '.join(_WHOLE)}. "
            f"Put a checkpoint there, or correct {options.family}.weights.",
        )
    repository = _Repository(options)
    if offline():
        problem = f"{options.name} is not on this machine, and BIOEMBED_OFFLINE is set."
        return Readiness("unavailable", f"{problem} {repository.remedy}")
    return Readiness("download", f"Downloads {repository.address} to {repository.cache}")


def checkpoint_folder(options: HubOptions) -> Path:
    """The folder to load. A checkpoint that is on disk opens no connection."""
    if (found := readiness(options)).state == "unavailable":
        raise UnavailableError(found.detail)
    return _on_disk(options) or _Repository(options).download()


def is_hub_name(name: str) -> bool:
    # The hub's client is imported where it is used, since every command loads this module.
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    try:
        validate_repo_id(name)
    except ValueError:
        return False
    return "/" in name and not os.path.exists(name)


def tensor_files(folder: Path) -> list[Path]:
    """Empty if the folder has no weights."""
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
    path = Path(os.path.expanduser(options.name))
    own = path.parent if path.name in _TENSORS and path.is_file() else path
    folder = _Repository(options).cached() if is_hub_name(options.name) else own
    files = [folder / CONFIG, *tensor_files(folder)] if folder else []
    return folder if len(files) > 1 and all(each.is_file() for each in files) else None


class _Repository:
    def __init__(self, options: HubOptions) -> None:
        from huggingface_hub.constants import HF_HUB_CACHE

        self._options = options
        endpoint = options.url or os.environ.get("HF_ENDPOINT") or "https://huggingface.co"
        self._endpoint = endpoint.rstrip("/")
        self.address = f"{self._endpoint}/{options.name}"
        self.remedy = (
            f"Fetch {CONFIG}, {EXTRACTORS[0]} and {' or '.join(_WHOLE)} from {self.address} "
            f"into a folder, and pass --set {options.family}.weights=FOLDER."
        )
        # The constant is fixed at import, and a program may set the variable later.
        self.cache = Path(os.getenv("HF_HUB_CACHE") or HF_HUB_CACHE).expanduser()
        if options.url:  # what a mirror sends must never stand in for the hub's own files
            mirror = hashlib.sha256(self._endpoint.encode()).hexdigest()[:16]
            self.cache = cache_root() / "weights" / options.family / mirror

    def cached(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        config, extractor = (
            try_to_load_from_cache(self._options.name, name, self.cache, self._options.revision)
            for name in (CONFIG, EXTRACTORS[0])
        )
        # Other programs fetch the model alone. The extractor must be here, or known not to exist.
        return Path(config).parent if isinstance(config, str) and extractor is not None else None

    def download(self) -> Path:
        logging.getLogger("bioembed").info("Downloading %s", self.address)
        if config := self._first(CONFIG):
            self._first(*EXTRACTORS)
            if (tensors := self._first(*_TENSORS)) and all(map(self._fetch, _shards(tensors))):
                return config.parent
        raise UnavailableError(
            f"{self.address} has no complete transformers checkpoint. "
            f"Correct {self._options.family}.weights."
        )

    def _first(self, *names: str) -> Path | None:
        return next(filter(None, map(self._fetch, names)), None)

    def _fetch(self, name: str) -> Path | None:
        """One file, or None if the hub says that the repository has no such file."""
        from huggingface_hub import errors, hf_hub_download

        try:
            path = hf_hub_download(
                self._options.name,
                name,
                revision=self._options.revision,
                cache_dir=self.cache,
                endpoint=self._endpoint,
                token=False if self._options.url else None,  # the user's is for their hub only
            )
        except errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:  # which HTTP library raises depends on huggingface_hub's version
            unreached = isinstance(error, errors.LocalEntryNotFoundError)
            cause = (error.__cause__ if unreached else None) or error
            status = getattr(getattr(cause, "response", None), "status_code", None)
            reason = f"HTTP {status}" if status else str(cause).partition("\n")[0].rstrip(".")
            raise UnavailableError(
                f"Cannot download {name} of {self._options.name}: {reason}. {self.remedy}"
            ) from error
        return Path(path)
