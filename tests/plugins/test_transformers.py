"""The `transformers` embedder against transformers' own forward pass, mostly on random weights."""

import json
import math
import os
import shutil
import subprocess
import sys
from functools import cache, partial

import numpy as np
import pytest
import soundfile
import soxr
import torch
from safetensors.torch import load_file, save_file

import bioembed
from support import RATE, read_csv, read_json, song
from zoo_support import cosines, serving, write_ast, write_speech, write_whisper

transformers = pytest.importorskip("transformers")

SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 32, "initializer_range": 0.3}


def load(weights, **options):
    options["weights"] = weights
    return bioembed.load_embedder("transformers", options=options, device="cpu")


def save(folder, model_class, config, extractor):
    torch.manual_seed(0)
    model_class(config).save_pretrained(folder)
    extractor.save_pretrained(folder)
    return folder


def waveform_model(folder, architecture, **config):
    transformers.Wav2Vec2FeatureExtractor(do_normalize=bool(config)).save_pretrained(folder)
    return write_speech(folder, 0, architecture, **config)


def sew(folder):
    config = transformers.SEWConfig(**SIZES, conv_dim=(8,) * 13, num_conv_pos_embedding_groups=2)
    return save(folder, transformers.SEWModel, config, transformers.Wav2Vec2FeatureExtractor())


def w2v_bert(folder):
    config, extractor = transformers.Wav2Vec2BertConfig, transformers.SeamlessM4TFeatureExtractor
    return save(folder, transformers.Wav2Vec2BertModel, config(**SIZES), extractor())


def whisper(folder):
    transformers.WhisperFeatureExtractor(chunk_length=2, dither=0.1).save_pretrained(folder)
    return write_whisper(folder, max_source_positions=100)


def clap(folder, fused=False):
    """With a window of 1 s. The fused one is saved without its text tower."""
    audio = {"spec_size": 128, "num_mel_bins": 32, "window_size": 4, "depths": [1, 1, 1]}
    audio |= {"num_attention_heads": [1, 2, 2], "patch_embeds_hidden_size": 4, "hidden_size": 16}
    extractor = partial(transformers.ClapFeatureExtractor, feature_size=32, max_length_s=1)
    if fused:
        if "clap_audio_model" not in transformers.CONFIG_MAPPING:
            pytest.skip("this version of transformers cannot load CLAP's audio tower alone")
        config = transformers.ClapAudioConfig(**audio, enable_fusion=True)
        return save(folder, transformers.ClapAudioModelWithProjection, config, extractor())
    config = transformers.ClapConfig(audio_config=audio, text_config=SIZES | {"vocab_size": 9})
    return save(folder, transformers.ClapModel, config, extractor(truncation="rand_trunc"))


ANY_LENGTH = {
    "wavlm": partial(waveform_model, architecture="WavLMForXVector"),
    "wavlm-large": partial(waveform_model, architecture="WavLMModel", do_stable_layer_norm=True),
    "hubert": partial(waveform_model, architecture="HubertForCTC"),
    "data2vec": partial(waveform_model, architecture="Data2VecAudioModel"),
    "unispeech-sat": partial(waveform_model, architecture="UniSpeechSatModel"),
    "conformer": partial(waveform_model, architecture="Wav2Vec2ConformerModel"),
    "sew": sew,
    "w2v-bert": w2v_bert,
}
ONE_LENGTH = {"whisper": whisper, "ast": write_ast, "clap": clap}
ONE_LENGTH |= {"clap-fused": partial(clap, fused=True)}
KINDS = ANY_LENGTH | ONE_LENGTH


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return cache(lambda kind: KINDS[kind](tmp_path_factory.mktemp(kind)))


def plain_transformers(source, audio, model_class=transformers.AutoModel, part=""):
    """Every hidden state of one clip, the last being the encoder's output."""
    extractor = transformers.AutoFeatureExtractor.from_pretrained(source, dither=0.0)
    inputs = extractor(audio, sampling_rate=extractor.sampling_rate, return_tensors="pt")
    encoder = model_class.from_pretrained(source).get_submodule(part)
    with torch.no_grad():
        output = encoder(**inputs.to(torch.float32), output_hidden_states=True)
    return [each[0].numpy() for each in (*output.hidden_states[:-1], output.last_hidden_state)]


def assert_layers_are(source, audio, frames, atol=1e-4):
    """`frames` has each layer's (frames, size)."""
    embedder = load(source, layer="auto", pooling="mean-std", precision="float32")
    assert embedder.candidates == [f"layer={n}" for n in range(len(frames))]
    found = embedder.embed([audio]).reshape(len(frames), 2, -1)
    for (mean, spread), expected in zip(found, frames, strict=True):
        size = expected.shape[1]
        np.testing.assert_allclose(mean[:size], expected.mean(0), atol=atol)
        np.testing.assert_allclose(spread[:size], expected.std(0), atol=atol)
        assert not mean[size:].any()
    found = load(source, layer=1, pooling="max", precision="float32").embed([audio])[0]
    np.testing.assert_allclose(found, frames[1].max(0), atol=atol)


@pytest.mark.parametrize("kind", ANY_LENGTH)
def test_every_layer_matches_transformers(model, kind):
    clip = song(3000, seconds=1) + 0.1
    assert_layers_are(model(kind), clip, plain_transformers(model(kind), clip))


def test_the_frame_that_w2v_bert_masks_is_left_out(model):
    clip = song(3000, seconds=1)[: 400 + 160 * 20]  # 21 frames, which are stacked in pairs
    states = plain_transformers(model("w2v-bert"), clip)
    assert len(states[0]) == 11
    assert_layers_are(model("w2v-bert"), clip, [each[:10] for each in states])


def test_whispers_padding_is_left_out(model):
    clip = song(3000, seconds=0.5)
    states = plain_transformers(model("whisper"), clip, part="encoder")
    assert len(states[0]) == 100
    assert_layers_are(model("whisper"), clip, [each[:25] for each in states])


def test_asts_padding_and_its_own_tokens_are_left_out(model):
    clip = song(3000, seconds=0.4)  # 38 frames, in which 4 of each band's 9 patches start
    heard = [2 + 9 * band + time for band in range(3) for time in range(4)]
    states = plain_transformers(model("ast"), clip)
    assert len(states[0]) == 2 + 3 * 9
    assert_layers_are(model("ast"), clip, [each[heard] for each in states])


@pytest.mark.parametrize(
    ("kind", "architecture", "seconds", "share"),
    [
        ("clap", "ClapModel", 0.3, 0.9),  # it is played three times
        ("clap-fused", "ClapAudioModelWithProjection", 0.6, 0.6),
    ],
)
def test_claps_padding_is_left_out(model, kind, architecture, seconds, share):
    clip = song(3000, seconds=seconds, rate=48_000)
    model_class = getattr(transformers, architecture)
    *squares, output = plain_transformers(model(kind), clip, model_class, "audio_model")
    states = [*(np.concatenate(np.split(each, 4, axis=1), axis=2) for each in squares), output]
    heard = [each[:, :, : math.ceil(share * each.shape[2])] for each in states]
    assert_layers_are(model(kind), clip, [each.reshape(len(each), -1).T for each in heard])


@pytest.mark.parametrize(
    ("name", "part", "frames"),
    [("facebook/wav2vec2-base-960h", "", None), ("openai/whisper-tiny", "encoder", 50)],
)
def test_real_weights_match_transformers_on_a_real_song(shared, name, part, frames):
    if not os.environ.get("BIOEMBED_TEST_HUB"):
        pytest.skip(f"downloads {name}: set BIOEMBED_TEST_HUB=1")
    manifest = shared / "data/ovenbird/manifest.csv"
    path = next(row["path"] for row in read_csv(manifest) if row["split"] == "train")
    audio, rate = soundfile.read(manifest.parent / path, dtype="float32")
    audio = soxr.resample(audio, rate, 16_000)[16_000:32_000]
    embedder = load(name, layer="auto", precision="float32")
    expected = [each[:frames].mean(0) for each in plain_transformers(name, audio, part=part)]
    np.testing.assert_allclose(embedder.embed([audio])[0], np.hstack(expected), atol=1e-3)
    assert name in embedder.identity["note"]


@pytest.mark.parametrize("kind", ["wavlm", "sew", "w2v-bert", *ONE_LENGTH])
def test_a_vector_depends_on_neither_its_batch_nor_chance(model, kind):
    embedder = load(model(kind))
    rate = embedder.sample_rate
    clips = [song(pitch, seconds=s, rate=rate) for pitch, s in [(2e3, 2.5), (3e3, 0.2), (5e3, 0.2)]]
    clips += [np.zeros(rate // 5, np.float32), np.ones(1, np.float32), clips[1][:500]]
    together = embedder.embed(clips)
    assert np.isfinite(together).all()
    assert np.abs(together[1] - together[2]).max() > 1e-3
    for clip, row in zip(clips, together, strict=True):
        np.testing.assert_allclose(embedder.embed([clip])[0], row, atol=1e-4)


@pytest.mark.parametrize(("kind", "window"), [("whisper", 2), ("ast", 1), ("clap-fused", 1)])
def test_all_of_a_clip_that_outlasts_the_window_is_heard(model, kind, window):
    embedder = load(model(kind))
    parts = [song(pitch, seconds=window, rate=embedder.sample_rate) for pitch in (2e3, 3e3, 5e3)]
    whole, *each = embedder.embed([np.concatenate(parts), *parts])
    np.testing.assert_allclose(whole, np.mean(each, axis=0), atol=1e-4)


@pytest.mark.parametrize("kind", ["wavlm", "w2v-bert", "clap"])
def test_bfloat16_is_used_only_if_it_is_asked_for(model, kind):
    exact, rounded = load(model(kind), layer=1), load(model(kind), layer=1, precision="bfloat16")
    clip = song(3000, rate=exact.sample_rate)
    assert exact.identity["precision"] == "float32"
    assert not np.array_equal(exact.embed([clip]), rounded.embed([clip]))
    assert cosines(exact.embed([clip]), rounded.embed([clip])) > 0.98


def test_bench_chooses_among_layers_of_unequal_size(cli, choir, model):
    settings = f"--set=transformers.weights={model('clap')}", "--set=transformers.layer=auto"
    run = "bench", "--data", choir, "--out=out", "--embedders=transformers", "--no-report"
    cli(*run, "--tasks=retrieval", *settings)
    [row] = read_json("out/results.json")["results"]
    assert len(row["candidates"]) == 4
    assert row["candidates"][row["chosen"]] == max(row["candidates"].values())
    assert str(model("clap")) in row["weights"]["note"]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_the_extractors_settings_are_part_of_the_identity(model, tmp_path):
    folder = shutil.copytree(model("ast"), tmp_path / "model")
    before = load(folder)
    edit(folder / "preprocessor_config.json", mean=0)
    assert load(folder).identity != before.identity
    assert not np.allclose(load(folder).embed([song(3000)]), before.embed([song(3000)]))


def test_an_extractor_that_a_processor_saved_is_fetched(model, empty_cache, tmp_path):
    files = {path.name: path.read_bytes() for path in model("ast").iterdir()}
    settings = json.loads(files.pop("preprocessor_config.json"))
    files["processor_config.json"] = json.dumps({"feature_extractor": settings}).encode()
    with serving({f"/lab/ast/resolve/main/{name}": x for name, x in files.items()}) as server:
        embedder = load("lab/ast", url=server.url)
    assert "processor_config_sha256" in embedder.identity
    assert np.array_equal(embedder.embed([song(3000)]), load(model("ast")).embed([song(3000)]))


@pytest.mark.parametrize(
    ("kind", "tensor"),
    [
        ("wavlm", "rel_attn_embed.weight"),
        ("ast", "cls_token"),
        ("clap", "audio_encoder.batch_norm.running_var"),
        ("whisper", "encoder.layers.2.fc1.bias"),
    ],
)
def test_a_missing_tensor_is_refused_only_if_it_is_the_encoders(model, tmp_path, kind, tensor):
    folder = shutil.copytree(model(kind), tmp_path / "model")
    tensors = load_file(model(kind) / "model.safetensors")
    others = ("text_model", "decoder", "classifier", "masked_spec_embed")
    kept = {name: x for name, x in tensors.items() if not any(word in name for word in others)}
    assert len(kept) < len(tensors)
    save_file(kept, folder / "model.safetensors")
    assert np.array_equal(load(folder).embed([song(3000)]), load(model(kind)).embed([song(3000)]))
    kept = {name: x for name, x in kept.items() if not name.endswith(tensor)}
    save_file(kept, folder / "model.safetensors")
    with pytest.raises(bioembed.BioembedError, match=f"{tensor} is missing"):
        load(folder)


@pytest.mark.parametrize("kind", ["wavlm", "ast", "clap", "whisper"])
def test_the_tensors_of_another_model_are_refused(model, tmp_path, kind):
    folder = shutil.copytree(model(kind), tmp_path / "model")
    save_file({"other.weight": torch.ones(1)}, folder / "model.safetensors")
    with pytest.raises(bioembed.BioembedError, match="is missing"):
        load(folder)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("ast", {"num_hidden_layers": 2}, "has no place in its config"),
        ("whisper", {"encoder_layers": 2}, "has no place in its config"),
        ("w2v-bert", {"intermediate_size": 8}, "has the wrong shape"),
        ("wavlm", {"quantization_config": {"quant_method": "fp8"}}, "it is quantised"),
    ],
)
def test_a_config_that_does_not_fit_is_refused(model, tmp_path, kind, change, message):
    folder = shutil.copytree(model(kind), tmp_path / "model")
    edit(folder / "config.json", **change)
    with pytest.raises(bioembed.BioembedError, match=message):
        load(folder)


def test_what_is_no_audio_encoder_is_refused(tmp_path):
    transformers.BertModel(transformers.BertConfig(**SIZES, vocab_size=9)).save_pretrained("text")
    with pytest.raises(bioembed.BioembedError, match="'bert' is not that of an audio encoder"):
        load("text")
    config = transformers.EncodecConfig(hidden_size=8, num_filters=2, codebook_size=4)
    save("codec", transformers.EncodecModel, config, transformers.EncodecFeatureExtractor())
    with pytest.raises(bioembed.BioembedError, match="it makes no hidden states"):
        load("codec")


def test_neither_the_weights_nor_their_extractor_is_guessed(tmp_path):
    with pytest.raises(bioembed.UnavailableError, match="weights to OWNER/NAME or a folder"):
        load(None)
    with pytest.raises(bioembed.BioembedError, match="lacks preprocessor_config"):
        load(write_speech(tmp_path / "model", 0, "WavLMModel"))


def test_a_checkpoints_own_code_is_never_run(model, tmp_path):
    folder = shutil.copytree(model("wavlm"), tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    code = dict.fromkeys(["AutoConfig", "AutoModel", "AutoFeatureExtractor"], "own.Own")
    edit(folder / "preprocessor_config.json", auto_map=code, feature_extractor_type="Own")
    with pytest.raises(bioembed.BioembedError, match="code"):
        load(folder)
    edit(folder / "config.json", auto_map=code, model_type="own")
    with pytest.raises(bioembed.BioembedError, match="no model_type 'own', and no remote code"):
        load(folder)
    assert not (tmp_path / "ran").exists()


def test_a_config_cannot_name_other_tensors_than_those_that_were_hashed(tmp_path, model):
    folder = write_ast(tmp_path / "model")
    shutil.copy(write_ast(tmp_path / "other", 1) / "model.safetensors", folder / "b.safetensors")
    edit(folder / "config.json", transformers_weights="b.safetensors")
    assert np.array_equal(load(folder).embed([song(3000)]), load(model("ast")).embed([song(3000)]))


def test_a_name_on_the_hub_is_looked_up_in_a_program_that_has_imported_nothing_else(tmp_path):
    """Other tests import the parts of the hub's client, and would hide a missing import."""
    offline = {**os.environ, "BIOEMBED_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    soundfile.write("a.wav", song(2000), RATE)
    embed = ["embed", "--data", "a.wav", "--embedder", "whisper", "--out", "a.npz"]
    command = [sys.executable, "-m", "bioembed", *embed]
    done = subprocess.run(command, env=offline, capture_output=True, text=True)
    assert (done.returncode, "is not on this machine" in done.stderr) == (3, True), done.stderr
