"""The networks and the losses, against the published figures and independent computations."""

import copy
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from scipy import special, stats

import bioembed
from bioembed_drl import losses
from bioembed_drl.corpus import Corpus
from bioembed_drl.inputs import network_input, padded
from bioembed_drl.layers import Attention, Conv
from bioembed_drl.networks import SIZES, Autoencoder, Posterior
from bioembed_drl.options import DrlOptions
from bioembed_drl.training import learning_rate
from bioembed_drl.units import informative_units, unit_information
from bioembed_drl.views import Augmentation, drl_batch, local_view
from bioembed_spectral.lagcov import lag_descriptor, without_background

CPU = torch.device("cpu")
LENGTHS = (37, 20, 9)


def filtered(mel):
    return network_input(mel, "filtered")


def descriptor(mel):
    return lag_descriptor(without_background(mel))


def paper(name="drl", **options):
    return bioembed.load_embedder(name, options={"preset": "paper", **options})


@pytest.fixture
def songs():
    torch.manual_seed(0)
    return padded([torch.randn(length, 80).numpy() for length in LENGTHS], CPU)


def gaussian_kl(posterior):
    ours = torch.distributions.Normal(posterior.mean, posterior.log_std.exp())
    return (
        torch.distributions.kl_divergence(ours, torch.distributions.Normal(0, 1)).detach().numpy()
    )


def likelihood_error(decoded, target):
    """Per song, from scipy's densities without their constants."""
    each = []
    for error, length in zip((decoded - target).detach().numpy(), LENGTHS, strict=True):
        laws = (stats.laplace, stats.norm)
        surprise = sum(law.logpdf(0) - law.logpdf(error[:length]) for law in laws) / 2
        each.append(surprise.sum(axis=1).mean())
    return np.mean(each)


def mean_per_frame(kl):
    return np.mean([song[:n].sum(axis=1).mean() for song, n in zip(kl, LENGTHS, strict=True)])


def test_the_paper_preset_has_the_published_parameter_counts():
    counts = {
        name: sum(parameter.numel() for parameter in part.parameters())
        for name, part in paper().new_network().named_children()
    }
    assert counts == {"global_encoder": 6_650_368, "local_encoder": 1_730_816, "decoder": 6_781_776}
    assert [name for name, _ in paper("vae").new_network().named_children()] == [
        "global_encoder",
        "decoder",
    ]


def test_the_paper_preset_has_the_published_schedule():
    for options in (paper().options, paper("vae").options):
        assert (options.steps, options.batch, options.input) == (200_000, 64, "published")
        assert {learning_rate(step, options) for step in (0, 50_000, 199_999)} == {1e-4}
    shares = [losses.capacity_share(step, paper().options) for step in (0, 5_000, 20_000, 90_000)]
    assert shares == [0, 0.25, 1, 1]


@pytest.mark.parametrize(
    ("changes", "step", "expected"),
    [
        ({}, 5_000, lambda g, n: 100 * abs(g - 0.1) + 10 * abs(n - 25)),
        ({"global_capacity": 900}, 30_000, lambda g, n: 100 * (900 - g) + 10 * (100 - n)),
        ({"loss": "ceiling", "local_capacity": 900}, 50_000, lambda g, n: 10 / 8 * (g - 0.4)),
        (
            {"loss": "ceiling", "global_capacity": 900, "local_capacity": 1},
            30_000,
            lambda g, n: 0.1 * (n - 1),
        ),
    ],
)
def test_each_term_of_the_loss(songs, monkeypatch, changes, step, expected):
    monkeypatch.setattr(Posterior, "sample", lambda self: self.mean)
    network, views = Autoencoder(80, SIZES["small"], local=True).eval(), torch.randn(3, 256, 80)
    terms = losses.drl_terms(network, *songs, views, paper(**changes).options, step)
    timing, local = network.encode_global(*songs), network.encode_local(views)
    error = likelihood_error(network.decode(timing.mean, local.mean, songs[1]), songs[0])
    kl_global, kl_local = mean_per_frame(gaussian_kl(timing)), gaussian_kl(local).sum(1).mean()
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(
        {
            "reconstruction": error,
            "kl_global": kl_global,
            "kl_local": kl_local,
            "loss": error + expected(kl_global, kl_local),
        },
        rel=1e-4,
    )


def test_the_vanilla_vaes_loss(songs, monkeypatch):
    monkeypatch.setattr(Posterior, "sample", lambda self: self.mean)
    network = Autoencoder(80, SIZES["small"], local=False).eval()
    timing = network.encode_global(*songs)
    error = likelihood_error(network.decode(timing.mean, mask=songs[1]), songs[0])
    loss = losses.vae_terms(network, *songs, paper("vae").options)["loss"].item()
    assert loss == pytest.approx(error + 10 * mean_per_frame(gaussian_kl(timing)), rel=1e-4)


def test_samples_have_the_posteriors_mean_and_spread():
    torch.manual_seed(0)
    drawn = Posterior(torch.full((20_000,), 2.0), torch.full((20_000,), np.log(3))).sample()
    assert (drawn.mean().item(), drawn.std().item()) == pytest.approx((2, 3), abs=0.06)


def test_the_added_terms():
    means = np.random.default_rng(0).normal(size=(8, 5))
    unit = means / np.linalg.norm(means, axis=1, keepdims=True)
    logits = unit @ unit.T / 0.2
    each = [special.logsumexp(np.delete(logits[i], i)) - logits[i, (i + 4) % 8] for i in range(8)]
    assert losses.contrastive_error(torch.tensor(means), 0.2).item() == pytest.approx(np.mean(each))

    network, views = Autoencoder(80, SIZES["small"], local=True), torch.randn(6, 64, 80)
    options = DrlOptions(encoders="local", local_weight=0, contrastive=3, sparsity=2)
    local = network.encode_local(views)
    expected = 3 * losses.contrastive_error(local.mean[:, :32], 0.2).item()
    expected += 2 * gaussian_kl(local)[:, 32:].sum(axis=1).mean()
    loss = losses.drl_terms(network, views[:3], None, views, options, 0)["loss"]
    assert loss.item() == pytest.approx(expected, rel=1e-4)


def test_our_layers_compute_what_torchs_do():
    torch.manual_seed(0)
    frames, conv = torch.randn(2, 11, 8), Conv(8, 6, 5)
    expected = torch.nn.functional.conv1d(frames.mT, conv.weight, conv.bias, padding=2).mT
    torch.testing.assert_close(conv(frames), expected)
    ours = Attention(8, 16, 1, dropout=0.0)
    theirs = torch.nn.TransformerEncoderLayer(8, 2, 16, dropout=0.0, batch_first=True)
    with torch.no_grad():
        for source, target in zip(list(ours.parameters()), theirs.parameters(), strict=True):
            target.copy_(source.view_as(target))
    torch.testing.assert_close(ours(frames), theirs(frames))


def test_padding_reaches_nothing(songs):
    """Not the codes, the decoded frames, the gradients or the norms' statistics."""
    frames, mask = songs
    wider = torch.nn.functional.pad(mask, (0, 11))
    rubbish = torch.randn(3, 48, 80) * 50
    rubbish[wider] = frames[mask]
    first = Autoencoder(80, SIZES["small"], local=False)
    second = copy.deepcopy(first)
    for network, batch, real in ((first, frames, mask), (second, rubbish, wider)):
        timing = network.encode_global(batch, real)
        error = losses.reconstruction_error(network.decode(timing.mean, mask=real), batch, real)
        (error + losses.kl_per_frame(timing, real)).backward()
    torch.testing.assert_close(first.state_dict(), second.state_dict())
    gradients = ([p.grad for p in network.parameters()] for network in (first, second))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
    alone = first.eval().encode_global(frames[2:, :9]).mean
    torch.testing.assert_close(first.encode_global(frames, mask).mean[2:, :9], alone)


@pytest.mark.parametrize("length", [100, 256, 400])
def test_the_published_local_view_is_tiled_cropped_and_shuffled(length):
    song = np.repeat(np.arange(length, dtype=np.float32)[:, None], 80, axis=1)
    view = local_view(song, paper().options, Augmentation(), np.random.default_rng(1))
    pieces = view[:, 0].reshape(8, 32)
    assert (np.diff(pieces) % length == 1).all()
    assert (np.diff(view[:, 0]) % length != 1).any()
    starts = sorted(pieces[:, 0])
    assert any(sorted((first + 32 * np.arange(8)) % length) == starts for first in starts)


def test_batches_hold_songs_of_like_length_and_whole_in_the_paper_preset(tmp_path):
    rng = np.random.default_rng(0)
    mels = [rng.normal(size=(80, n)).astype(np.float32) for n in rng.integers(100, 400, 64)]
    corpus = Corpus(mels, np.transpose, tmp_path, None)
    epoch = [corpus.batch(step, 8, seed=0) for step in range(8)]
    assert sorted(np.concatenate(epoch)) == list(range(64))
    assert max(np.ptp(corpus.lengths[batch]) for batch in epoch) < 80
    frames, mask, views = drl_batch(corpus, epoch[0], paper().options, rng, CPU)
    assert views.shape == (8, 256, 80)
    for index, row, real in zip(epoch[0], frames, mask, strict=True):
        np.testing.assert_array_equal(row[real], mels[index].T)


def test_the_denoised_input_drops_each_bands_background():
    mel = np.linspace(-5, 0, 80, dtype=np.float32)[:, None] + np.zeros((80, 50), np.float32)
    mel[30, 10:15] += 3
    song = network_input(mel, "denoised")
    assert np.count_nonzero(song) == np.count_nonzero(song[10:15, 30]) == 5
    assert song.std() == pytest.approx(2, rel=1e-3)


def test_informative_units_are_those_that_tell_songs_apart():
    torch.manual_seed(0)
    means, log_stds = torch.zeros(500, 128), torch.zeros(500, 128)
    means[:, 5] = 9  # a high KL on every song, and no information
    for unit, log_std in ((70, -3), (2, -2), (11, -1)):
        means[:, unit], log_stds[:, unit] = torch.randn(500), log_std
    information = unit_information(Posterior(means, log_stds))
    assert informative_units(information) == [70, 2, 11]
    assert len(informative_units(torch.ones(128))) == 32


def test_no_tensor_of_a_step_stays_on_the_cpu(tmp_path, monkeypatch):
    """The meta device stands in for an accelerator: it too refuses tensors from the CPU."""
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # meta has none
    meta, rng = torch.device("meta"), np.random.default_rng(0)
    mels = rng.normal(size=(4, 80, 200)).astype(np.float32)
    corpus, options = Corpus(mels, filtered, tmp_path, descriptor), DrlOptions()
    batch = drl_batch(corpus, np.arange(4), options, rng, meta)
    network = Autoencoder(80, SIZES["lagged"], local=True).to(meta)
    assert padded([mels[0], mels[1, :9]], meta)[1].device == meta
    terms = losses.drl_terms(network, *batch, options, 0)
    assert {term.device for term in terms.values()} == {meta}


def test_neighbours_are_the_most_alike_other_songs(tmp_path, monkeypatch):
    monkeypatch.setattr("bioembed_drl.corpus._SONGS_COMPARED_TOGETHER", 256)
    kinds = np.random.default_rng(0).normal(size=(100, 80, 30)).astype(np.float32)
    corpus = Corpus([*kinds, *kinds, *kinds], filtered, tmp_path, descriptor)
    songs = np.array([0, 255, 256, 299])
    for index, nearest in zip(songs, corpus.neighbours(songs, 2), strict=True):
        assert {index, *nearest} == set(range(index % 100, 300, 100))


def test_an_untrained_lagged_encoder_pools_what_lagcov_does():
    song = np.random.default_rng(0).gamma(0.3, 5, size=(200, 80)).astype(np.float32)
    encoder = Autoencoder(80, SIZES["lagged"], local=True).local_encoder
    seen = []
    encoder.last.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0].detach()))
    encoder(torch.tensor(song)[None])
    assert np.corrcoef(seen[0], lag_descriptor(song.T))[0, 1] > 0.995
