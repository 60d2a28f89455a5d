"""How `format-1/study` was made, with commit a8ac0c2 on Python's path. It is not to be made again.

    python tests/stored/make_study.py /tmp/study

It is one study of simulated songs, with a project that has had every kind of edit.
`expected.json` and `expected.npz` hold what that commit itself answered on opening the files.
"""

import csv
import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np

import bioembed

sys.path.insert(0, str(Path(__file__).absolute().parents[1]))
from stored_support import simulated_recording, write_study

KEPT = Path(__file__).absolute().parent / "format-1" / "study"
LEFT_OUT = ("typical", "plate-*", "transitions-*", "dendrogram-*", "sharing-*")  # for their size


def edit(project):
    def sung(kind):
        return [each.id for each in project.clips() if each.clip.label == kind]

    def type_of(kind):
        return project.clips(sung(kind)[:1])[0].type

    project.split(type_of("A"), 2)
    project.cut(1.1)
    project.split(type_of("B"), 2)
    project.recluster(1.2)
    for kind, name in zip("ABCD", ("teacher", "rising", "slide", "trill"), strict=True):
        project.rename(type_of(kind), name)
    project.set_note("teacher", 'Two notes, "tea-cher" \N{EN DASH} loud')
    project.split("rising", 2)
    project.merge(["rising", "rising_1"], "rising")
    project.confirm(sung("A")[:6])
    project.confirm(sung("A")[:1], confirmed=False)
    project.move(sung("B")[:1], "noise")
    project.reject(sung("C")[:1])
    project.delete(sung("D")[:1])
    project.add_box("audio/ash.wav", 0.1, 0.7, "noise")
    (clip,) = project.clips(sung("D")[-1:])
    project.resize(clip.id, clip.onset_s, clip.offset_s + 0.1)
    project.split("slide", 2)

    project.export()
    with open("types/clusters.csv", newline="", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    rows[2]["cluster"] = "odd one"
    with open("types/clusters.csv", "w", newline="", encoding="utf-8") as stream:
        table = csv.DictWriter(stream, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    project.import_table()

    bioembed.assign(project, "2022.csv", add=True, out="assigned")
    answered = []
    for choice in ("skip", 0, "new", "mixed"):
        question = project.next_question()
        project.answer(question, choice)
        answered.append({"kind": question.kind, "ids": sorted(question.ids), "choice": choice})
    project.rename("trill", "rattle")
    project.undo()
    return answered


def state_of(project):
    return {
        "types": {each.name: [each.note, each.clips, each.confirmed] for each in project.types()},
        "clips": {each.id: [each.type, each.confirmed, each.rejected] for each in project.clips()},
    }


def answers_of(project):
    found = bioembed.assign(project, "2023.csv")
    expected = {
        "history": [[each.kind, each.summary, each.undone] for each in project.history()],
        "times": {each.id: [each.onset_s, each.offset_s] for each in project.clips()},
        "assigned": list(found.names),
        "nearest": [each.clip.id for each in project.similar("audio/fir.wav#0.95-1.6", 5)],
    }
    project.redo()
    states = [state_of(project)]
    for _ in expected["history"]:
        project.undo()
        states.append(state_of(project))
    # Before the first edit, and after each.
    return {**expected, "states": states[::-1]}


def main(folder):
    write_study(folder)
    os.chdir(folder)
    bioembed.cluster("2021.csv", out="types", report=False)
    with bioembed.open_project("types") as project:
        answered = edit(project)
    bioembed.measure("types", "measures")
    bioembed.segment("audio/ash.wav", gap_s=0.2, out="segments")
    bioembed.train("blend", "2021.csv", "blend", on="all")
    for name in ("types", "assigned", "measures", "segments", "blend"):
        shutil.copytree(name, KEPT / name, ignore=shutil.ignore_patterns(*LEFT_OUT))

    blend = bioembed.load_embedder("blend", options={"weights": "blend"})
    sound = simulated_recording("fir").astype(np.float32) / 32768
    with bioembed.open_project("types") as project:
        np.savez(
            KEPT / "expected.npz",
            stored=project.vectors(),
            project=project.embed(bioembed.load_data("2023.csv").clips),
            blend=blend.embed(list(sound.reshape(-1, blend.sample_rate))),
        )
        expected = {"answered": answered, **answers_of(project)}
    (KEPT / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
