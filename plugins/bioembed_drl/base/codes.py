"""From spectrograms to the codes of `drl-base`: `local`, and the global `order` and `rhythm`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError, safe_open
from scipy.special import expit

from bioembed import InputError
from bioembed.plugin import side_by_side
from bioembed_drl.base.encoders import Network
from bioembed_drl.base.layout import order_of, rhythm_of
from bioembed_drl.base.numpy_backend import NUMPY
from bioembed_drl.base.planes import BANDS, Array, pieces_of, room_for

if TYPE_CHECKING:
    import torch

Codes = dict[str, Array]  # by name, a row for each clip

FORMAT = 2
# A processor wants a batch that stays in its cache, and a GPU one that keeps it busy.
_FRAMES_AT_ONCE = 700
_FRAMES_ON_A_GPU = 40_000


def read_network(path: Path, device: "torch.device | None") -> Network:
    """In torch on the device, or with none in NumPy."""
    try:
        with safe_open(path, "numpy") as file:
            if int((file.metadata() or {}).get("format", 1)) > FORMAT:
                raise InputError(f"{path} is from a later bioembed. Upgrade it.")
            stored = {name: file.get_tensor(name).astype(np.float32) for name in file.offset_keys()}
        weights = Network.of(stored, NUMPY).weights
        network = Network({name: each.copy() for name, each in weights.items()}, NUMPY)
        _of_like_length(
            network, [np.zeros((BANDS, 1), np.float32)]
        )  # every layer is there, and fits
    except (OSError, KeyError, TypeError, ValueError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"Cannot use the weights in {path} ({cause}). Give a file of `bioembed drl pretrain`."
        ) from error
    if device is None:
        return network
    from bioembed_drl.base.network import on_device

    return on_device(network, device)


def codes_of(network: Network, mels: Sequence[Array], device: "torch.device | None") -> Codes:
    """Those of a long clip are the means of its pieces'."""
    owned = [(owner, piece) for owner, mel in enumerate(mels) for piece in pieces_of(mel)]
    owners, pieces = np.array([owner for owner, _ in owned]), [piece for _, piece in owned]
    batches = list(_by_length(pieces, on_a_gpu=device is not None))

    def work(batch: list[int]) -> Codes:
        return _of_like_length(network, [pieces[place] for place in batch])

    made = list(side_by_side(work, batches, device))
    in_order, counts = np.argsort(np.concatenate(batches)), np.bincount(owners)
    rows = {name: np.concatenate([each[name] for each in made])[in_order] for name in made[0]}
    starts = np.cumsum(counts) - counts
    means = {name: np.add.reduceat(each, starts) / counts[:, None] for name, each in rows.items()}
    return {name: each.astype(np.float32) for name, each in means.items()}


def features_of(network: Network, mels: Sequence[Array]) -> Codes:
    """What each code's last layer is given."""
    planes, frames = network.inputs(mels)
    steps, mask = network.steps(planes, frames)
    features = {"local": network.to_numpy(network.pooled(steps, mask))}
    if network.draws_envelope:
        envelopes = expit(network.to_numpy(network.envelope(steps, planes))) ** 2
        own = (each[: mel.shape[1]] for each, mel in zip(envelopes, mels, strict=True))
        features["order"] = unit(np.stack([order_of(mel) for mel in mels]))
        features["rhythm"] = unit(np.stack([rhythm_of(envelope) for envelope in own]))
    return features


def unit(rows: Array) -> Array:
    scaled: Array = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return scaled.astype(np.float32, copy=False)


def _of_like_length(network: Network, mels: Sequence[Array]) -> Codes:
    return {
        name: network.to_numpy(network.code(name, network.from_numpy(rows)))
        for name, rows in features_of(network, mels).items()
    }


def _by_length(mels: Sequence[Array], *, on_a_gpu: bool) -> Iterator[list[int]]:
    """On a processor a clip is padded as it would be alone, so its batch changes no bit of it.

    A GPU takes clips of up to twice each other's length together. Padding changes only rounding.
    """
    places = defaultdict(list)
    for place, mel in enumerate(mels):
        room = room_for(mel.shape[1])
        places[1 << room.bit_length() if on_a_gpu else room].append(place)
    for room, alike in sorted(places.items(), reverse=True):
        size = max((_FRAMES_ON_A_GPU if on_a_gpu else _FRAMES_AT_ONCE) // room, 1)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))
