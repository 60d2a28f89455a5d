"""What `measure` adds to the paragraph of methods: only the analyses that gave a result."""

from collections.abc import Iterator

from bioembed._util.text import counted
from bioembed._util.version import __version__
from bioembed.repertoire.acoustics import chosen_species
from bioembed.repertoire.analyses import Analyses
from bioembed.repertoire.sequences import Sequences
from bioembed.report import citations
from bioembed.report.cluster_methods import listed
from bioembed.report.methods import Methods


def measure_methods(analyses: Analyses) -> Methods:
    steps = list(_steps(analyses))
    return " ".join(text for text, _ in steps), [work.text for _, work in steps if work]


def _steps(analyses: Analyses) -> Iterator[tuple[str, citations.Work | None]]:
    pairs = analyses.comparisons
    if any(each.estimated_types > 0 for each in analyses.found.repertoires):
        text = (
            "Repertoire size was estimated by Chao1 with the formulas of iNEXT (Hsieh et al. "
            "2025), again with such songs as types heard once; the lower end of its 95% interval "
            "leaves them out."
        )
        yield text, citations.INEXT
    if pairs.sharing and pairs.comparable:
        text = (
            f"Sharing between {listed(f'{level}s' for level in pairs.sharing)} is twice the "
            "number of shared types over the sum of the two repertoires, which held the types of "
            f"at least {counted(pairs.min_songs, 'song')}."
        )
        yield text, None
    if pairs.similarity:
        text = (
            f"Similarity between {listed(f'{level}s' for level in pairs.similarity)} is the "
            "cosine of their mean embeddings, and dendrograms are by average linkage."
        )
        yield text, None
    if pairs.mantels:
        measures = listed(dict.fromkeys(measure for _, measure in pairs.mantels))
        orders = listed(dict.fromkeys(f"{t.permutations:,}" for t in pairs.mantels.values()))
        kind = "great-circle" if pairs.distance_unit == "m" else "straight-line"
        text = (
            f"The decline of {measures} with {kind} distance between median positions was tested "
            f"as in Mantel (1967), with Pearson's r and {orders} permutations, one-sided."
        )
        yield text, citations.MANTEL
    if len(analyses.sequences.steps):
        yield _sequences(analyses.sequences), None
    if windows := sorted(set(analyses.acoustics["window_s"].dropna())):
        lengths = " or ".join(dict.fromkeys(f"{1000 * seconds:.3g}" for seconds in windows))
        species = chosen_species(analyses.found.about["species"])
        band = (
            "that of the species" if species else "that in which it stood out from its background"
        )
        text = (
            "Durations, frequencies and spectral entropy were computed to Raven Pro's definitions "
            f"(Charif et al. 2010), with a Hann window of {lengths} ms and 50% overlap, in each "
            f"clip's annotated band or else {band}."
        )
        yield text, citations.RAVEN
    yield f"These measures were made with bioembed {__version__}.", None


def _sequences(bouts: Sequences) -> str:
    ends = []
    if bouts.from_column:
        ends.append("were given with the clips")
    if bouts.gap_s is not None:
        chosen = ", a limit found from the distribution of the gaps" * bouts.gap_measured
        ends.append(f"ended at a silence of over {bouts.gap_s:g} s{chosen}")
    return (
        f"Bouts {' or else '.join(ends) or 'were single songs'}. First-order transitions and "
        "their entropy were counted for each individual within bouts, and never to, from or "
        "across a clip that was rejected or of no type."
    )
