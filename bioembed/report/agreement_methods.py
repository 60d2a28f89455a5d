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
    text = " ".join(_check(each) for each in found.agreements)
    disputed = {
        id
        for each in found.agreements
        for id, first, second in zip(each.ids, each.first, each.second, strict=True)
        if first != second
    }
    settled = found.about.get("edits", {}).get("settle", 0)
    if disputed:
        text += (
            f" Of the {counted(len(disputed), 'disputed clip')}, {min(settled, len(disputed)):,} "
            "had a final decision afterwards, which these figures do not include."
        )
    return text, [citations.COHEN.text, citations.WILSON.text]


def _check(check: ObserverAgreement) -> str:
    who = "who had also edited the types" if check.had_edited else "who had not edited the types"
    confusions = check.confusions()[:_MOST_CONFUSIONS]
    confused = "; ".join(
        f"{first} as {_WORDS.get(second, second)}, {count} of {clips}"
        for first, second, count, clips in confusions
    )
    low, high = check.kappa_interval
    return (
        f"A reviewer {who} named {counted(len(check.ids), 'clip')} blind, in random order, against "
        f"a catalogue of other clips of all {check.types:,} types. The sample took equally many "
        f"from each type, as far as their sizes allowed (seed {check.seed}). The names agreed "
        f"with the types of that time for {check.agreed:,} ({check.share:.1%}), and Cohen's (1960) "
        f"kappa was {check.kappa:.2f} (95% interval {low:.2f} to {high:.2f}, from Wilson's (1927) "
        "interval of the agreement)."
        + f" The commonest confusions were: {confused}."
        * bool(confusions)
    )
