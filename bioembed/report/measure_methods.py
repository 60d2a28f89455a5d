"""What `measure` adds to the paragraph of methods: only the analyses that gave a result."""

import math
from collections.abc import Iterator, Sequence

import pandas as pd

from bioembed._util.text import counted
from bioembed._util.version import __version__
from bioembed.inference.between import TYPE_USE, Between
from bioembed.repertoire.captures import Captures
from bioembed.repertoire.comparisons import Comparisons
from bioembed.repertoire.geography import WITHIN, Geography
from bioembed.repertoire.sequences import Sequences
from bioembed.repertoire.subject import Subject
from bioembed.report import citations
from bioembed.report.cluster_methods import cluster_methods, listed
from bioembed.report.methods import Methods, data_sentence, distinct_citations
from bioembed.report.paths import without_full_paths


def measure_methods(subject: Subject, steps: Sequence[Methods], *, repertoires: bool) -> Methods:
    found, noun = subject.found, subject.unit
    steps = [*steps, (f"These measures were made with bioembed {__version__}.", [])]
    if found:
        if repertoires and any(each.estimated_types > 0 for each in found.repertoires):
            text = (
                "Repertoire size was estimated by Chao1 with the formulas of iNEXT (Hsieh et al. "
                f"2025), again with such {noun}s as types heard once; the lower end of its 95% "
                "interval leaves them out."
            )
            steps.insert(0, (text, [citations.INEXT.text]))
        return cluster_methods(found, *steps, noun=noun if repertoires else None)
    first: list[Methods] = [
        (data_sentence(without_full_paths(subject.source), subject.simulated, subject.species), [])
    ]
    if subject.embedder:
        name, citation = subject.embedder
        first.append(
            (f"Each of {counted(len(subject.clips), 'clip')} was embedded with {name}.", [citation])
        )
    steps = first + steps
    return " ".join(text for text, _ in steps), distinct_citations(
        w for _, works in steps for w in works
    )


def of_comparisons(pairs: Comparisons, noun: str) -> Iterator[Methods]:
    if pairs.sharing and pairs.comparable:
        text = (
            f"Sharing between {listed(f'{level}s' for level in pairs.sharing)} is twice the "
            "number of shared types over the sum of the two repertoires, which held the types of "
            f"at least {counted(pairs.min_songs, noun)}."
        )
        yield text, []
    if pairs.similarity:
        text = (
            f"Similarity between {listed(f'{level}s' for level in pairs.similarity)} is the "
            "cosine of their mean embeddings, and dendrograms are by average linkage."
        )
        yield text, []


def of_geography(found: Geography, distance_unit: str) -> Iterator[Methods]:
    if found.tests:
        measures = listed(dict.fromkeys(test.measure for test in found.tests))
        orders = listed(dict.fromkeys(f"{test.result.permutations:,}" for test in found.tests))
        kind = "great-circle" if distance_unit == "m" else "straight-line"
        text = (
            f"The decline of {measures} with {kind} distance between median positions was tested "
            f"as in Mantel (1967), with Pearson's r and {orders} permutations, one-sided."
        )
        if any(test.members == "place" for test in found.tests):
            text += " Individuals' pairs were averaged for each two places, and places permuted."
        if any(test.level == WITHIN for test in found.tests):
            text += " Pairs from one site were tested apart, permuting individuals within sites."
        yield text, [citations.MANTEL.text]
    if found.same_site:
        text = (
            "Pairs of individuals from one site were set against the other pairs by permuting "
            "individuals among the sites, one-sided."
        )
        yield text, []


def of_sequences(bouts: Sequences, noun: str, *, typed: bool) -> Iterator[Methods]:
    ends = []
    if bouts.from_column:
        ends.append("were given with the clips")
    if bouts.gap_s is not None:
        chosen = ", a limit found from the distribution of the gaps" * bouts.gap_measured
        ends.append(f"ended at a silence of over {bouts.gap_s:g} s{chosen}")
    transitions = (
        " First-order transitions and their entropy were counted for each individual within "
        "bouts, and never to, from or across a clip that was rejected or of no type."
    )
    if len(bouts.steps):
        yield f"Bouts {' or else '.join(ends) or f'were single {noun}s'}.{transitions * typed}", []


def of_acoustics(windows_s: pd.Series, *, named: bool) -> Iterator[Methods]:
    if windows := sorted(set(windows_s.dropna())):
        lengths = " or ".join(dict.fromkeys(f"{1000 * seconds:.3g}" for seconds in windows))
        band = "that of the species" if named else "that in which it stood out from its background"
        text = (
            "Durations, frequencies and spectral entropy were computed to Raven Pro's definitions "
            f"(Charif et al. 2010), with a Hann window of {lengths} ms and 50% overlap, in each "
            f"clip's annotated band or else {band}."
        )
        yield text, [citations.RAVEN.text]


def of_structure(noun: str) -> Iterator[Methods]:
    notes = (
        f"The notes of each {noun} were found by bioembed's note network, which was trained on "
        "generated sounds."
    )
    text = (
        f"{'Each bout of notes was taken as one song.' if noun == 'note' else notes} The "
        "fundamental frequency was tracked by a harmonic sieve on spectral peaks, with a Hann "
        "window chosen for each note. Tempo is the inverse of the mean interval between onsets."
    )
    yield text, []


def of_stereotypy(table: pd.DataFrame) -> Iterator[Methods]:
    checks = (
        f" It was checked on up to {table['pairs'].max()} disjoint pairs by dynamic time warping "
        "of the contours and by spectrogram cross-correlation."
    )
    if len(table):
        text = (
            "Stereotypy is the mean cosine between the embeddings of an individual's renditions "
            "of a type, with a jackknife interval."
        )
        yield text + checks * bool(table["pairs"].any()), []


def of_groups(found: Between) -> Iterator[Methods]:
    grouping = found.grouping
    by, unit = grouping.by, grouping.unit
    unit = unit if unit in ("individual", "site", "recorder") else f"individual's {unit}"
    text = f"To compare by {by}, each measure was averaged for each {unit} in each group."
    if grouping.withheld:
        yield f"{text} No test was made, since {grouping.withheld}.", []
        return
    within = f", within each {grouping.within}" * bool(grouping.within)
    how = " or, where one was in several groups, within it" * grouping.permutes_within_units
    types = " and the square roots of the types' shares" * (TYPE_USE in {*found.tests["measure"]})
    text += (
        f" Those means were permuted {grouping.design.permutations:,} times as wholes{how}{within}."
        f" The embedding{types} were tested by PERMANOVA on Euclidean distances (Anderson 2001), "
        "and single measures by the same F, with p-values adjusted over all "
        f"{found.tests['p'].count()} tests (Benjamini and Hochberg 1995). Effect sizes are "
        "adjusted partial R², with jackknife intervals. Dispersion was tested by the distances "
        "to the groups' centroids (Anderson 2006), measured anew in each permutation. A permuted "
        "discriminant analysis (Mundry and Sommer 2007) classified clips with their own "
        f"{unit} held out."
    )
    works = citations.PERMANOVA, citations.FDR, citations.PERMDISP, citations.PDFA
    yield text.replace("embedding were", "embedding was"), [work.text for work in works]


def capture_notes(found: Captures, noun: str, *, by_type: bool) -> Iterator[str]:
    """Only where the names come from the sound is there anything to doubt."""
    if not found.inferred:
        return
    count, error = found.count_table().iloc[0], found.error
    heard = counted(int(count["heard"]), "individual")
    text = f"Heard {heard} (from {count['low']} to {count['high']})."
    if math.isnan(error.wrong):
        yield f"{text} How often one is misnamed on another date is unknown, for want of dates."
        return
    text += f" From another {error.held_out}, {error.wrong:.0%} of the {noun}s get a wrong name"
    text += f" and {error.missed:.0%} get none." if error.missed else "."
    if by_type:
        text += " That takes the types for true, and so is too low if a bird has several."
    if error.held_out != "date":
        text += " The error across dates is unknown, and may be higher."
    yield f"{text} A wrong name makes a false capture, which --min-songs 2 guards against."
