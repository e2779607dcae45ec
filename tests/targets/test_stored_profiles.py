"""The profiles that each release saved, kept in released/COMMIT.toml, open with all their content."""

import tomllib
from pathlib import Path

from clport.targets import load_profiles

RELEASED = Path(__file__).with_name("released")


def test_profile_of_the_second_release_is_saved_with_the_same_text():
    path = RELEASED / "0263b33.toml"
    assert load_profiles(path)[0].to_toml() == path.read_text()


def test_profile_of_the_first_release_gains_only_int64():
    path = RELEASED / "612c6b2.toml"
    expected, actual = tomllib.loads(path.read_text()), tomllib.loads(load_profiles(path)[0].to_toml())
    actual["features"].remove("int64")
    assert actual == expected
