"""The report of `cluster`."""

import base64
from pathlib import Path

import numpy as np

from bioembed.clustering.density import Space
from bioembed.repertoire.clusters import Clusters, dataset_of
from bioembed.report.cluster_files import write_accumulation
from bioembed.report.cluster_methods import cluster_methods, write_methods
from bioembed.report.cluster_tables import cluster_heading, repertoire_notes, repertoire_table
from bioembed.report.html import Page, write_page


def write_cluster_report(found: Clusters, folder: Path) -> None:
    curves = base64.b64encode(write_accumulation(found, folder).read_bytes()).decode()
    page = Page(
        title="bioembed cluster",
        lead=cluster_heading(found),
        tables=[repertoire_table(found)],
        notes=repertoire_notes(found),
        pictures={"Types found against songs heard, for each individual": curves},
        items=found.items,
        data=dataset_of(found.table, found.about),
        spaces=[Space(found.about["embedder"], found.vectors, found.clusters)],
        cluster_names=found.names,
        compare_with_labels=not found.about["kept_labels"],
        confidence=np.maximum(found.confidence, found.confirmed),
        apart=found.about["per_individual"],
        quick_map=True,
        skipped=found.skipped,
        methods=cluster_methods(found),
        seed=found.about["seed"],
    )
    write_methods(write_page(page, folder / "report.html"), folder)
