"""The rows of a benchmark, from what the user named to requests that can be loaded."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

from bioembed.clustering.protocol import Clusterer
from bioembed.core.defaults import DEFAULT_EMBEDDERS
from bioembed.core.embedder import EmbedderLike
from bioembed.core.resources import Precision
from bioembed.embedding.function import name_of
from bioembed.embedding.given import Vectors, given_spec, is_vectors
from bioembed.embedding.model_folder import model_folder, read_description
from bioembed.embedding.request import Request, Settings, make_request
from bioembed.embedding.shared_fit import Fit
from bioembed.errors import InputError, UnavailableError, unknown_name
from bioembed.evaluation.rows import Outcome, failed_outcome
from bioembed.evaluation.scoring import Mode
from bioembed.tables.dataset import Dataset
from bioembed.tables.dataset_spec import DatasetSpec

log = logging.getLogger("bioembed")

Embedders = EmbedderLike | Sequence[EmbedderLike] | Mapping[str, EmbedderLike | Vectors]
Named = dict[str, EmbedderLike | Vectors]
Outcomes = dict[str, Outcome]


def named_rows(embedders: Embedders | None, vectors: Mapping[str, Vectors] | None = None) -> Named:
    """Vectors that come without `embedders` are scored alone."""
    if vectors is not None and not isinstance(vectors, Mapping):
        raise InputError('Give the vectors a name for their row, as in vectors={"perch": array}.')
    if embedders is None:
        embedders = () if vectors else DEFAULT_EMBEDDERS
    elif isinstance(embedders, str):
        embedders = [name.strip() for name in embedders.split(",") if name.strip()]
    pairs: list[tuple[str, EmbedderLike | Vectors]]
    if isinstance(embedders, Mapping):
        pairs = list(embedders.items())
    else:
        several = isinstance(embedders, Iterable) and not is_vectors(embedders)
        listed: Any = embedders if several else [embedders]
        pairs = [(_name(each), each) for each in listed]
    pairs += ((name, _as_vectors(name, each)) for name, each in (vectors or {}).items())
    if not pairs:
        raise InputError("No embedder is named. `bioembed list embedders` shows the choices.")
    named: Named = {}
    for name, each in pairs:
        if name in named and not (isinstance(each, str) and isinstance(named[name], str)):
            raise InputError(f"Two rows are named '{name}'. Give each a name of its own.")
        named[name] = each
    return named


def _name(embedder: object) -> str:
    if isinstance(embedder, str):
        return embedder
    if is_vectors(embedder):
        return "vectors"
    return name_of(embedder) if callable(embedder) else "custom"


def _as_vectors(name: str, given: object) -> Vectors:
    """Text is a path here, where among embedders it would be a name."""
    given = Path(given) if isinstance(given, str | os.PathLike) else given
    if not is_vectors(given):
        raise InputError(
            f"The vectors of {name} are of the type {type(given).__name__}. Give a path, a NumPy "
            "array, a DataFrame or what `embed` returns."
        )
    return given


def check_choices(
    named: Named,
    options: Mapping[str, Settings],
    clustering: str | Clusterer,
    fit: str,
    precision: Precision,
) -> Outcomes:
    """The rows whose plugins do not load.

    A misspelt name or option is refused here, so that it does not wait for the files to open.
    """
    if clustering not in get_args(Mode) and not isinstance(clustering, Clusterer):
        raise unknown_name("clustering", str(clustering), get_args(Mode))
    if fit not in get_args(Fit):
        raise unknown_name("fit", fit, get_args(Fit))
    failed: Outcomes = {}
    embedders = {name: each for name, each in named.items() if not is_vectors(each)}
    requests = _requests(embedders, options, None, precision, failed)
    # Options under a name that heads no row must be those of a model that some row shares.
    for name in options.keys() - named.keys() - {request.spec.model_of for request in requests}:
        raise InputError(
            f"Options are set for '{name}', which is not in this run ({', '.join(named)}). "
            "Add it, or drop the options."
        )
    return failed


def requests_for(
    named: Named,
    options: Mapping[str, Settings],
    data: Dataset,
    precision: Precision,
    failed: Outcomes,
) -> list[Request]:
    """Given vectors are matched to the clips here. What cannot be read joins `failed`."""
    embedders = {
        n: given_spec(each, data) if is_vectors(each) else each for n, each in named.items()
    }
    requests = _requests(embedders, options, data.spec, precision, failed)
    for request in requests:
        if request.weights is not None:
            with alone(request, failed):
                read_description(model_folder(request.weights))
    return [request for request in requests if request.name not in failed]


def _requests(
    named: Mapping[str, Any],
    options: Mapping[str, Settings],
    dataset: DatasetSpec | None,
    precision: Precision,
    failed: Outcomes,
) -> list[Request]:
    requests = []
    for name in [name for name in named if name not in failed]:
        try:
            requests.append(make_request(name, named[name], options, dataset, precision))
        except UnavailableError as error:
            log.warning("%s", error)
            failed[name] = failed_outcome(name, error)
    return requests


@contextmanager
def alone(
    request: Request, failed: Outcomes, stop_on: type[Exception] | tuple[()] = ()
) -> Iterator[None]:
    """One embedder's failure becomes its row, and costs the others nothing."""
    try:
        yield
    except stop_on:
        raise
    except Exception as error:
        outcome = failed[request.name] = failed_outcome(request, error)
        log.warning("%s: %s. %s", request.name, outcome.row.status, outcome.row.message)
        log.debug("The traceback:", exc_info=True)
