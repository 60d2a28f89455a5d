"""A worker that differs from the machine that sends it work, on a LocalCluster on loopback."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import bioembed
from bioembed.plugin import choose_precision, torch_device
from support import RATE, spec_of, spectrum

distributed = pytest.importorskip("distributed")

ABSENT = "cuda:99"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """One worker with three threads. It is started by a nanny, as dask-jobqueue's are."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("worker"))
        for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            patch.setenv(name, "1")  # what a nanny does to this process too, and never undoes
        with (
            distributed.LocalCluster(
                n_workers=1, threads_per_worker=3, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            ) as cluster,
            distributed.Client(cluster, set_as_default=False) as client,
        ):
            yield client


@pytest.fixture
def clips(choir, empty_cache):
    return bioembed.load_data(choir).clips[::6]


def embed(clips, embedder, client, **more):
    return bioembed.embed(clips, embedder, scheduler=client.scheduler.address, **more).vectors


def telling(fact, **spec):
    """An embedder whose vectors hold a number that it found out while it loaded."""

    class Telling:
        sample_rate = RATE

        def __init__(self, context):
            self.fact = fact(context)

        def embed(self, waveforms):
            return np.full((len(waveforms), 1), self.fact)

    return bioembed.EmbedderSpec(load=Telling, **spec)


def test_torch_and_blas_get_the_workers_threads_for_as_long_as_they_embed(client, clips):
    def threads(waveforms):
        import threadpoolctl
        import torch

        blas = [pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
        return [[torch.get_num_threads(), *(pool["num_threads"] for pool in blas)]] * len(waveforms)

    # torch is first imported in the midst of a task, and then MKL holds it to the cores there are.
    assert embed(clips, spec_of(threads), client).min() >= min(2, os.cpu_count())
    assert set(embed(clips, spec_of(threads), client).flat) == {3}
    assert set(client.run(os.getenv, "MKL_NUM_THREADS").values()) == {"1"}


def test_the_device_is_the_workers_and_need_not_be_here(client, clips):
    def give_device(present):
        from bioembed.core.devices import check_device
        from bioembed.embedding import remote

        remote.check_device = len if present else check_device

    spec = telling(lambda context: context.device == ABSENT)
    with pytest.raises(bioembed.InputError, match=r"On the worker .*no device 'cuda:99'"):
        embed(clips, spec, client, device=ABSENT)
    client.run(give_device, True)
    try:
        assert embed(clips, spec, client, device=ABSENT).all()
    finally:
        client.run(give_device, False)
    with pytest.raises(bioembed.InputError, match="Unknown device"):
        embed(clips, spec, client, device="gpu")


@pytest.mark.parametrize("here", [True, False])
def test_a_worker_takes_the_precision_that_was_chosen_here(client, clips, monkeypatch, here):
    def give_bfloat16(offered):
        from bioembed.core import precision

        precision.offers_bfloat16 = lambda device: offered

    monkeypatch.setattr("bioembed.core.precision.offers_bfloat16", lambda device: here)
    client.run(give_bfloat16, not here)
    spec = telling(lambda _: choose_precision("auto", torch_device("cpu")) == "bfloat16")
    assert set(embed(clips, spec, client).flat) == {here}


def test_a_relative_path_is_one_from_this_machines_working_folder(client, clips):
    @dataclass(frozen=True)
    class Options:
        weights: str = ""

    Path("weights.txt").write_text("7")
    before = client.run(os.getcwd)
    assert os.getcwd() not in before.values()
    spec = telling(lambda context: int(Path(context.options.weights).read_text()), options=Options)
    assert set(embed(clips, spec, client, options={"weights": "weights.txt"}).flat) == {7}
    assert client.run(os.getcwd) == before


def test_cluster_and_a_suite_embed_on_the_workers(client, choir, clips):
    here, address = os.getpid(), client.scheduler.address

    def elsewhere(waveforms):
        assert os.getpid() != here
        return spectrum(waveforms)

    spec = spec_of(elsewhere)
    found = bioembed.cluster(clips, spec, keep_labels=True, scheduler=address)
    assert len(found.clips) == len(clips)
    suite = bioembed.bench_suite({"a": choir}, {"e": spec}, tasks="retrieval", scheduler=address)
    assert suite.sets["a"].results["e"].status == "ok"


def test_blend_is_fitted_on_what_the_workers_describe(client, clips, empty_cache, monkeypatch):
    from bioembed_blend import embedder

    local = bioembed.embed(clips, "blend").vectors
    shutil.rmtree(empty_cache)
    described, log_mel = [], embedder.log_mel
    monkeypatch.setattr(embedder, "log_mel", lambda *given: described.append(1) or log_mel(*given))
    np.testing.assert_allclose(embed(clips, "blend", client), local, atol=1e-4)
    assert len(described) == 1  # the clip that gives the parts' widths
