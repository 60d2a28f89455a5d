"""The models that come with the package. Fitted blends and projects name theirs by its number."""

from pathlib import Path

from bioembed import BioembedError
from bioembed.plugin import file_digest

# Users' stored vectors rest on these files. Other weights need a number of their own.
SHA256 = {
    1: "134581bc447f85130d0a5c41f46283aa820f91221d38a3a8f738c2e0188fc3d3",
    2: "da5f3898431c3494fa62c3133d3a1d2ce37e7262cb3da75648b1abdd7c5a02ae",
}


def shipped_file(model: int) -> Path:
    path = Path(__file__).with_name(f"drl-base-{model}.safetensors")
    if not path.is_file() or file_digest(path) != SHA256[model]:
        raise BioembedError(f"{path} is missing or damaged. Install bioembed again.")
    return path
