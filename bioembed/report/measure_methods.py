"""What `measure` adds to the paragraph of methods: only the analyses that gave a result."""

from collections.abc import Iterator

from bioembed._util.text import counted
from bioembed._util.version import __version__
from bioembed.repertoire.survey import Survey
from bioembed.report import citations
from bioembed.report.cluster_methods import listed
from bioembed.report.measure_tables import Measured
from bioembed.report.methods import Methods


def measure_methods(survey: Survey, measured: Measured) -> Methods:
    steps = list(_steps(survey, measured))
    return " ".join(text for text, _ in steps), [work.text for _, work in steps if work]


def _steps(survey: Survey, measured: Measured) -> Iterator[tuple[str, citations.Work | None]]:
    if any(each.estimated_types > 0 for each in survey.found.repertoires):
        text = (
            "Repertoire size was estimated by Chao1 with the formulas of iNEXT (Hsieh et al. "
            "2025), again with such songs as types heard once; the lower end of its 95% interval "
            "leaves them out."
        )
        yield text, citations.INEXT
    if survey.sharing and survey.comparable:
        text = (
            f"Sharing between {listed(f'{level}s' for level in survey.sharing)} is twice the "
            "number of shared types over the sum of the two repertoires, which held the types of "
            f"at least {counted(survey.min_songs, 'song')}."
        )
        yield text, None
    if survey.similarity:
        text = (
            f"Similarity between {listed(f'{level}s' for level in survey.similarity)} is the "
            "cosine of their mean embeddings, and dendrograms are by average linkage."
        )
        yield text, None
    if survey.mantels:
        measures = listed(dict.fromkeys(measure for _, measure in survey.mantels))
        orders = listed(dict.fromkeys(f"{t.permutations:,}" for t in survey.mantels.values()))
        kind = "great-circle" if survey.distance_unit == "m" else "straight-line"
        text = (
            f"The decline of {measures} with {kind} distance between median positions was tested "
            f"as in Mantel (1967), with Pearson's r and {orders} permutations, one-sided."
        )
        yield text, citations.MANTEL
    if survey.bouts.bouts:
        yield _sequences(survey), None
    if any(not isinstance(each, str) for each in measured):
        species = survey.found.about["species"]
        text = (
            "Durations, frequencies and spectral entropy were computed to Raven Pro's definitions "
            "(Charif et al. 2010), with a Hann window of "
            f"{1000 * species['n_fft'] / species['sample_rate']:.3g} ms and 50% overlap, in each "
            "clip's annotated band or else that of the species."
        )
        yield text, citations.RAVEN
    yield f"These measures were made with bioembed {__version__}.", None


def _sequences(survey: Survey) -> str:
    bouts, ends = survey.bouts, []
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
