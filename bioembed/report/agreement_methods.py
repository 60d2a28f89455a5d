"""What the paragraph of methods says of the blind checks."""

from bioembed._util.text import counted
from bioembed.repertoire.agreement import ObserverAgreement
from bioembed.repertoire.clusters import Clusters
from bioembed.report import citations
from bioembed.report.methods import Methods

_MOST_CONFUSIONS = 3
_WORDS = {"noise": "no type", "rejected": "no vocalization"}


def agreement_methods(found: Clusters) -> Methods:
    if not found.agreements:
        return "", []
    parts = (part(each) for each in found.agreements for part in (_sample, _result, _disputes))
    return " ".join(filter(None, parts)), [citations.COHEN.text, citations.WILSON.text]


def _sample(check: ObserverAgreement) -> str:
    who = "who had also edited the types" if check.had_edited else "who had not edited the types"
    drawn = "each type"
    if check.sampled_types < len(check.sizes):
        drawn = f"each of {check.sampled_types:,} of them"
    return (
        f"A reviewer {who} named {counted(len(check.ids), 'clip')} blind, in random order, against "
        f"a catalogue of other clips of all {len(check.sizes):,} types. The sample took equally "
        f"many from {drawn}, as far as their sizes allowed, and no clip without a type "
        f"(seed {check.seed})."
    )


def _result(check: ObserverAgreement) -> str:
    (low, high), (least, most) = check.kappa_interval, check.weighted_interval
    return (
        f"The names agreed with the types of that time for {check.agreed:,} ({check.share:.1%}), "
        f"and Cohen's (1960) kappa was {check.kappa:.2f} (95% interval {low:.2f} to {high:.2f}, "
        "from Wilson's (1927) interval of the agreement). With each sampled type weighted by its "
        f"size, the agreement was {check.weighted_share:.1%} ({least:.1%} to {most:.1%})."
    )


def _disputes(check: ObserverAgreement) -> str:
    if not (disputed := len(check.ids) - check.agreed):
        return ""
    confused = "; ".join(
        f"{first} as {_WORDS.get(second, second)}, {count} of {clips}"
        for first, second, count, clips in check.confusions()[:_MOST_CONFUSIONS]
    )
    settled = disputed - check.unsettled
    return (
        f"The commonest confusions were: {confused}. Later edits, which these figures do not "
        f"include, settled {settled:,} of the {counted(disputed, 'disagreement')}."
    )
