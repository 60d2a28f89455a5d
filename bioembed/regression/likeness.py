"""Whether two runs may be compared at all."""

from collections.abc import Mapping
from typing import Any

from bioembed.errors import InputError
from bioembed.evaluation.results import Results

_SEEDS = ("umap_seeds", "val_umap_seeds")
# How intervals are made moves no score. The digests in histories were taken with these words.
_INTERVAL = "95%, jackknife over test individuals"


def require_alike(first: Results, second: Results, first_name: str, second_name: str) -> None:
    """Seeds may differ. The data, its split and the protocol may not.

    A task counts only if both runs have it.
    """
    ours, theirs = setting_of(first), setting_of(second)
    counts = [len(each.folds) or 1 for each in (first, second)]
    if counts[0] != counts[1]:
        raise InputError(
            f"{first_name} and {second_name} cannot be compared. They differ in --folds: "
            f"{counts[0]} against {counts[1]}. Run again with --folds {counts[0]}, or accept a new "
            "baseline with `bioembed compare --accept`."
        )
    differences = [
        _difference(name, ours.get(name), theirs.get(name))
        for name in {**ours, **theirs}
        if ours.get(name) != theirs.get(name)
        if not name.startswith("task: ") or name[6:] in first.tasks.keys() & second.tasks.keys()
    ]
    if differences:
        drawn = first.split.get("method") not in ("given", "none") and not first.folds
        if drawn and first.run.get("seed") != second.run.get("seed"):
            differences.append("--seed, which draws the split unless the data has a split column")
        raise InputError(
            f"{first_name} and {second_name} cannot be compared. They differ in:\n"
            + "".join(f"  {line}\n" for line in differences)
            + "Run both alike, or accept a new baseline with `bioembed compare --accept`."
        )


def setting_of(results: Results) -> dict[str, Any]:
    """What must be equal, by the words that name it."""
    data, split = results.data, results.split
    # A simulator's samples may differ in their last bit between machines, and so its digests.
    made_here = bool(data.get("simulated") and data.get("version"))
    name = str(data.get("source")).partition(":")[0]
    facts = ("individuals", "clips", "types", *(() if made_here else ("digest",)))
    parts = {part: split.get(part) or {} for part in ("train", "val", "test")}
    protocol = {key: value for key, value in results.protocol.items() if key not in _SEEDS}
    protocol["interval"] = _INTERVAL
    if results.fit == "none":
        protocol.pop("fit", None)  # the first results leave it unsaid
    if protocol.get("clustering") == "default":
        protocol.pop("clusterer", None)  # it is what such a run watches, so it may change
    # `types` as it first was is left unsaid, as it is in the first results.
    tasks = {
        f"task: {name}": {"version": task.version, "apart": task.apart}
        for name, task in results.tasks.items()
        if (name, task.version, task.apart) != ("types", "1", None)
    }
    return {
        "data: simulated": data.get("simulated"),
        "data: simulator": f"{name} {data['version']}" if made_here else None,
        "data: audio and annotations (digest)": None if made_here else data.get("digest"),
        "data: species": (data.get("species") or {}).get("name"),
        "data: scope of labels": data.get("labels"),
        **{f"split: {part} {fact}": parts[part].get(fact) for part in parts for fact in facts},
        **{
            f"split: fold {number} {fact}": fold["test"].get(fact)
            for number, fold in enumerate(results.folds, 1)
            for fact in facts
        },
        **{f"protocol: {key}": value for key, value in protocol.items()},
        **tasks,
    }


def _difference(name: str, first: Any, second: Any) -> str:
    if name == "protocol: fit":
        return f"--fit: {first or 'none'} against {second or 'none'}"
    if isinstance(first, list) and isinstance(second, list):
        first, second = [x for x in first if x not in second], [x for x in second if x not in first]
        return f"{name}: {_few(first)} only in the first, {_few(second)} only in the second"
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        keys = [key for key in {**first, **second} if first.get(key) != second.get(key)]
        first, second = ({key: each.get(key) for key in keys[:2]} for each in (first, second))
    return f"{name}: {first} against {second}"


def _few(values: list[Any]) -> str:
    return ", ".join(map(str, values[:4])) + ", ..." * (len(values) > 4) or "none"
