"""The options that the host acts on are those that the spec declares."""

from dataclasses import dataclass, replace

import bioembed
from support import spec_of, spectrum


@dataclass(frozen=True)
class Options:
    size: str = "small"
    width: int = 1
    dtype: str = "auto"
    precision: str = "coarse"


def test_roles_go_to_the_options_that_the_spec_names(choir):
    roles = bioembed.OptionRoles(preset="size", precision="dtype")
    spec = replace(spec_of(spectrum), options=Options, presets={"big": {"width": 9}}, roles=roles)
    clips = bioembed.load_data(choir).clips[:2]
    made = bioembed.embed(clips, spec, options={"size": "big"}, precision="float32")
    expected = {"size": "big", "width": 9, "dtype": "float32", "precision": "coarse"}
    assert made.about["options"] == expected
