"""`--scheduler`, against a real dask scheduler and two worker processes on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, chdir
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import bioembed
from plugin_support import ROOT
from slow_plugin import EMBED, SOURCE, batches, prepare, wait_until
from support import ONSETS, RATE, command, install_plugin, notes, spec_of

distributed = pytest.importorskip("distributed")


def seeing(site):
    """The plugins in `site`, and the bioembed under test."""
    return {"PYTHONPATH": os.pathsep.join(map(str, [site, ROOT, ROOT / "plugins"]))}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    environment, place = prepare(folder) | seeing(folder / "site"), folder / "scheduler.json"
    with ExitStack() as stack:

        def start(kind, *flags):
            common = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
            line = [
                sys.executable,
                "-m",
                "dask",
                kind,
                f"--scheduler-file={place}",
                *common,
                *flags,
            ]
            process = stack.enter_context(subprocess.Popen(line, env=environment, cwd=folder))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port=0")
        workers = [start("worker", "--nthreads=1", "--no-nanny") for _ in range(2)]
        wait_until(lambda: place.exists() and place.read_text().endswith("}"), scheduler)
        address = json.loads(place.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, workers=workers, folder=folder, env=environment)


def test_a_cluster_gives_a_local_runs_vectors_and_fills_the_same_cache(cluster, choir, empty_cache):
    clips = bioembed.load_data(choir).clips[::3]
    model = bioembed.train("drl", clips, "model", options={"steps": 1})
    for name, options in (("lagcov", {}), ("drl", {"weights": model})):
        remote = bioembed.embed(clips, name, options=options, scheduler=cluster.address).vectors
        with socket.create_server(("127.0.0.1", 0)) as unused:  # all is cached, so nobody is asked
            nowhere = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
            bioembed.embed(clips, name, options=options, scheduler=nowhere)
        shutil.rmtree(empty_cache)
        np.testing.assert_array_equal(remote, bioembed.embed(clips, name, options=options).vectors)


def test_one_embedders_failure_on_a_worker_costs_no_other_row(cluster, choir, empty_cache):
    embedders = {"broken": spec_of(lambda waveforms: 1 / 0), "lagcov": "lagcov"}
    results = bioembed.bench(choir, embedders, clustering="paper", scheduler=cluster.address)
    assert "ZeroDivisionError" in results["broken"].message
    assert results["lagcov"].metrics["nmi"].value > 0.8


def test_a_cluster_finds_a_local_runs_boxes(cluster, empty_cache):
    for seed in range(3):
        soundfile.write(f"{seed}.wav", notes(6, ONSETS[:12], seed=seed), RATE)
    soundfile.write("low.wav", np.ones(9000), 2000)
    data = bioembed.load_data(".", species="bengalese-finch")
    remote = bioembed.segment(data, scheduler=cluster.address)
    shutil.rmtree(empty_cache)
    local = bioembed.segment(data)
    assert (remote.clips, remote.skipped) == (local.clips, local.skipped)
    assert len(remote.clips) == 36


def test_a_worker_with_other_code_is_refused(cluster, empty_cache, tmp_path):
    points = "[bioembed.embedders]\nslow = slow:SPEC"
    site = install_plugin(tmp_path / "site", "slow", SOURCE.replace("512", "256"), points)
    environment = {**cluster.env, **seeing(site), "BIOEMBED_CACHE": str(empty_cache)}
    line = command(*EMBED, tmp_path / "e.npz", "--scheduler", cluster.address)
    done = subprocess.run(line, env=environment, cwd=cluster.folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert "Install the same packages" in done.stderr


def test_no_scheduler_and_no_permission_to_connect(cli, choir, empty_cache, monkeypatch):
    monkeypatch.setattr("bioembed._util.dask_cluster._CONNECT_S", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        arguments = "embed", "--data", choir, "--out", "e.npz", "--scheduler", address
        assert "No dask scheduler answers" in cli(*arguments, status=2).stderr
        monkeypatch.setenv("BIOEMBED_OFFLINE", "1")
        assert "BIOEMBED_OFFLINE" in cli(*arguments, status=2).stderr


def test_a_worker_that_is_killed_midway_costs_no_vector(cluster, tmp_path):
    """This comes last, since it leaves the cluster with one worker."""

    def start(name, *flags):
        environment = {**cluster.env, "BIOEMBED_CACHE": str(tmp_path / name)}
        return subprocess.Popen(command(*EMBED, f"{name}.npz", *flags), env=environment)

    with chdir(cluster.folder):
        victim, survivor = cluster.workers
        with start("remote", "--scheduler", cluster.address) as client:
            wait_until(lambda: victim.pid in dict(batches()), client)
            victim.kill()
        assert client.returncode == 0
        assert set(dict(batches())) == {victim.pid, survivor.pid}
        with start("local") as client:
            assert client.wait() == 0
        remote, local = (bioembed.load_embeddings(Path(f"{n}.npz")) for n in ("remote", "local"))
    assert remote.ids == local.ids
    np.testing.assert_array_equal(remote.vectors, local.vectors)
