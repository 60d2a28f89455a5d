"""The blind check, its result, and the disagreements that it leaves."""

import secrets
from dataclasses import asdict

from bioembed.errors import InputError
from bioembed.project.blind_checks import SIZE, BlindCheck
from bioembed.repertoire.agreement import ObserverAgreement
from bioembed.review.session import Json, ReviewSession
from bioembed.review.walls import clips
from bioembed.tables.groups import in_order

_EXAMPLES = 6


def start(session: ReviewSession, reviewer: str, size: int, seed: int) -> Json:
    session.check = session.project.blind.start(reviewer, size, seed)
    return {}


def sample(session: ReviewSession) -> Json:
    """A clip is only an alias and a length. Its id, file or singer could give its type away."""
    check, project = _going_on(session), session.project
    known = {id: alias for alias, id in session.aliases.items()}

    def bare(id: str) -> Json:
        alias = known.get(id) or secrets.token_hex(8)
        session.aliases[alias] = id
        return {"id": alias, "seconds": project.audio_of(id).duration_s}

    with project.unchanging():
        return {
            "clips": list(map(bare, check.ids)),
            "names": check.second,
            "catalogue": [
                {"name": name, "clips": list(map(bare, check.catalogue[name]))}
                for name in sorted(check.catalogue, key=in_order)
            ],
        }


def name(session: ReviewSession, place: int, type: str) -> Json:
    check = _going_on(session)
    session.project.blind.name(check.reviewer, place, type)
    check.second[place] = type
    return {}


def end(session: ReviewSession, finished: bool) -> Json:
    checks = session.project.blind
    (checks.finish if finished else checks.discard)(_going_on(session).reviewer)
    session.check = None
    return {}


def agreement(session: ReviewSession, place: int) -> Json:
    """The results, and the disagreement at `place` in the queue with clips of its two types."""
    project = session.project
    with project.unchanging():
        checks, queue = project.blind.agreements(), project.blind.disagreements()
        place, disputed = min(place, max(len(queue) - 1, 0)), None
        if queue:
            each, options = queue[place], []
            for type in (each.type, each.named):
                others = [id for id in project.ids(type, order="typicality") if id != each.id]
                options.append({"type": type, **clips(session, others[:_EXAMPLES])})
            disputed = {**asdict(each), **clips(session, [each.id]), "options": options}
    return {
        "checks": list(map(_result, checks)),
        "left": len(queue),
        "place": place,
        "disputed": disputed,
        "size": SIZE,
    }


def settle(session: ReviewSession, id: str, type: str) -> Json:
    edit = session.project.blind.settle(id, type)
    return {"summary": edit and edit.summary}


def _result(check: ObserverAgreement) -> Json:
    return {
        "reviewer": check.reviewer,
        "hadEdited": check.had_edited,
        "seed": check.seed,
        "clips": len(check.ids),
        "agreed": check.agreed,
        "share": [check.share, *check.share_interval],
        "kappa": [check.kappa, *check.kappa_interval],
        "weighted": [check.weighted_share, *check.weighted_interval],
        "types": [check.sampled_types, len(check.sizes)],
        "confusions": check.confusions(),
    }


def _going_on(session: ReviewSession) -> BlindCheck:
    if session.check is None:
        raise InputError("The blind check has ended. Load the page again.")
    return session.check
