from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioembed import Clip, Dataset, InputError, Species
from bioembed.audio.excerpt import Audio
from bioembed.tables.clip_table import clip_table
from bioembed.tables.clips import Item
from bioembed.tables.splits import PARTS, individuals_of, split_data


def dataset(rows):
    """From (individual, site, audio digest) triples. No file is opened."""
    items = tuple(
        Item(
            Clip(path=Path(f"{number}.wav"), individual=individual, site=site),
            Audio(path=Path(), start=0, stop=9, channel=None, sample_rate=9, key=key),
        )
        for number, (individual, site, key) in enumerate(rows)
    )
    return Dataset(
        source="d", table=clip_table(items), skipped=(), species=Species(name="s"), labels="shared"
    )


def members(split):
    return [individuals_of(getattr(split, part)) for part in PARTS]


def test_the_split_is_70_10_20_and_follows_its_seed():
    data = dataset([(f"bird{n}", None, str(n)) for n in range(100)])
    assert [len(part) for part in members(split_data(data))] == [70, 10, 20]
    assert members(split_data(data, seed=1)) == members(split_data(data, seed=1))
    assert members(split_data(data, seed=1)) != members(split_data(data, seed=2))


@given(
    st.lists(st.integers(0, 30), min_size=3).filter(lambda b: len(set(b)) >= 3), st.integers(0, 9)
)
def test_each_individual_is_in_exactly_one_part(birds, seed):
    rows = [(str(bird), None, str(number)) for number, bird in enumerate(birds)]
    parts = members(split_data(dataset(rows), seed=seed))
    assert all(parts)
    assert Counter(name for part in parts for name in part) == Counter(map(str, set(birds)))
    assert members(split_data(dataset(rows[::-1]), seed=seed)) == parts


@given(st.integers(0, 1000))
def test_a_split_by_site_keeps_sites_and_wandering_individuals_whole(seed):
    rows = [(f"bird{n}", f"site{n // 3}", str(n)) for n in range(24)] + [("bird0", "site7", "x")]
    split = split_data(dataset(rows), by="site", seed=seed)
    sites = [{item.clip.site for item in getattr(split, part)} for part in PARTS]
    assert sum(map(len, sites)) == 8
    assert sum(map(len, members(split))) == 24


def test_a_recording_copied_into_several_parts_stays_in_test_only():
    rows = [(f"bird{n}", None, key) for n in range(10) for key in (str(n), "copied")]
    split = split_data(dataset(rows))
    copies = [sum(item.audio.key == "copied" for item in getattr(split, p)) for p in PARTS]
    assert copies == [0, 0, 1]
    assert len(split.skipped) == 9


def test_a_split_by_site_needs_sites():
    with pytest.raises(InputError, match="no site"):
        split_data(dataset([(str(n), None, str(n)) for n in range(5)]), by="site")
