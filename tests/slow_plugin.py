"""An embedder that is slow enough to be interrupted, and notes which process embedded how much."""

import os
import time
from pathlib import Path

from support import install_plugin, write_song

SOURCE = """
import os, time, numpy, bioembed
class Slow:
    sample_rate = 16000
    def __init__(self, context): pass
    def embed(self, waveforms):
        with open("embedded.log", "a") as log:
            log.write(f"{os.getpid()} {len(waveforms)}\\n")
        time.sleep(0.3)
        return [numpy.abs(numpy.fft.rfft(waveform, 512)) for waveform in waveforms]
SPEC = bioembed.EmbedderSpec(load="slow:Slow")
"""
CLIPS = 320
EMBED = ("embed", "--data", "songs", "--embedder", "slow", "--out")


def prepare(folder):
    """Write songs and the plugin, and return the environment of a process that sees it."""
    for number in range(CLIPS):
        write_song(folder / f"songs/{number}.wav", 1500 + 10 * number, number, seconds=0.05)
    site = install_plugin(folder / "site", "slow", SOURCE, "[bioembed.embedders]\nslow = slow:SPEC")
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.getenv("PYTHONPATH")])),
    }


def batches():
    """(process, clips) of each batch that was begun."""
    lines = (
        Path("embedded.log").read_text().split("\n")[:-1] if Path("embedded.log").exists() else []
    )
    return [tuple(map(int, line.split())) for line in lines]


def wait_until(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, "the process ended too early"
        assert time.monotonic() < deadline
        time.sleep(0.02)
