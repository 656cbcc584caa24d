"""The manual against the real commands."""

import re
import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
OPTION = r"--[a-z][a-z-]+"


def test_the_option_reference_is_current():
    page = runpy.run_path(str(DOCS / "make_options.py"))["page"]()
    assert (DOCS / "options.md").read_text("utf-8") == page, "run: python docs/make_options.py"


@pytest.mark.parametrize("command", ["enhance", "batch", "wb", "info"])
def test_the_help_shows_examples_and_only_documented_options(photofix, command):
    shown = photofix(command, "--help").out
    assert f"photofix {command}" in shown.split("Examples:")[1]
    documented = re.findall(OPTION, (DOCS / "options.md").read_text("utf-8"))
    assert set(re.findall(OPTION, shown)) <= set(documented)


@pytest.mark.parametrize("page", ["usage.md", "batch.md"])
def test_the_manuals_command_lines_use_real_options(photofix, page):
    lines = re.findall(r"^(?:\$ )?photofix (enhance|batch|wb|info) ([^|#\n]*)", (DOCS / page).read_text("utf-8"), re.M)
    assert lines
    for command, rest in lines:
        assert set(re.findall(OPTION, rest)) <= set(re.findall(OPTION, photofix(command, "--help").out))


@pytest.mark.parametrize("command", [[], ["enhance"], ["train", "wb"]])
def test_the_help_gives_a_flag_no_value(photofix, command):
    shown = photofix(*command, "--help").out
    assert "--help" in shown and "bool" not in shown


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("enhance", "PHOTO"),
        ("batch", "FOLDER"),
        ("enhance a.jpg --quality high", "--quality"),
        ("enhance a.jpg --tile 1.5", "--tile"),
        ("enhance a.jpg --strength=", "--strength"),
        ("batch a --device tpu", "cuda"),
    ],
)
def test_a_missing_or_unreadable_value_is_wrong_usage(photofix, words, named):
    ran = photofix(*words.split())
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert named in ran.err
