"""`load_embedder`: an embedder itself, for callers that bring their own waveforms."""

from bioembed.core.devices import check_device
from bioembed.core.embedder import Embedder, EmbedderLike
from bioembed.core.species import USUAL_RATE, Species
from bioembed.core.species_file import as_species
from bioembed.embedding.model_folder import existing_model
from bioembed.embedding.request import Settings, single_request


def load_embedder(
    embedder: EmbedderLike,
    *,
    species: str | Species = "generic",
    options: Settings | None = None,
    device: str = "auto",
) -> Embedder:
    """Build an embedder with no cache around it. Give it waveforms at its `sample_rate`.

    A learner is untrained unless `options` holds `weights`. A profile that adapts to the
    recordings assumes 44.1 kHz here; pass `species.adapted_to(rate)` for another rate.
    """
    check_device(device)
    request = single_request(embedder, options)
    profile = as_species(species).adapted_to(USUAL_RATE)
    return existing_model(request, profile, device).embedder
