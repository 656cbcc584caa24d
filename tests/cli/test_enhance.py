import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.batch.photos import contents, finish, save_photo, start


@pytest.fixture(autouse=True)
def photos(photofix):
    save_photo(Path("a.jpg"), 1)
    save_photo(Path("sub/a.jpg"), 2)


@pytest.mark.parametrize(
    ("options", "output", "format"),
    [
        ([], "a_fixed.jpg", "JPEG"),
        (["--format", "PNG"], "a_fixed.png", "PNG"),
        (["-o", "new/b.tif"], "new/b.tif", "TIFF"),
        (["-o", "new"], "new/a.jpg", "JPEG"),
        (["-o", "v1.2/", "--format", "webp"], "v1.2/a.webp", "WEBP"),
    ],
)
def test_where_the_result_goes(photofix, options, output, format):
    ran = photofix("enhance", "./a.jpg", "--json", *options)
    [line] = ran.lines
    assert (ran.code, line["input"], line["output"], line["status"], line["error"]) == (
        0,
        "./a.jpg",
        output,
        "done",
        None,
    )
    assert len(line["illuminant"]) == 3
    assert Image.open(output).format == format


@pytest.mark.parametrize(
    "options",
    [
        ["-o", "b.bmp"],
        ["-o", "b.png", "--format", "jpg"],
        ["-o", "-"],
        ["sub/a.jpg", "-o", "both.jpg"],
        ["--wb", "warm"],
        ["--wb", "off", "--same-wb"],
        ["--strength", "-1"],
        ["--strength", "nan"],
        ["--quality", "0"],
        ["--device", "abacus"],
        ["--no-such-option"],
    ],
)
def test_wrong_usage_is_one_line_and_exit_2(photofix, options):
    before = contents(Path())
    ran = photofix("enhance", "a.jpg", *options)
    assert (ran.code, ran.out, len(ran.err.splitlines())) == (2, "", 1)
    assert contents(Path()) == before


def test_equal_names_from_two_folders_both_survive(photofix):
    ran = photofix("enhance", "a.jpg", "sub/a.jpg", "a.jpg", "-o", "out", "--json")
    assert [(line["output"], line["status"]) for line in ran.lines] == [
        ("out/a.jpg", "done"),
        ("out/a_2.jpg", "done"),
        ("out/a.jpg", "skipped"),
    ]


def test_a_new_name_that_ends_in_a_dot_is_a_folder(photofix):
    assert photofix("enhance", "a.jpg", "-o", "Smith Jr.").code == 0
    assert Path("Smith Jr.", "a.jpg").is_file()


def test_an_existing_output_needs_overwrite(photofix):
    Path("a_fixed.jpg").write_text("mine")
    assert photofix("enhance", "a.jpg").code == 1
    assert Path("a_fixed.jpg").read_text() == "mine"
    assert photofix("enhance", "a.jpg", "--overwrite").code == 0
    assert Image.open("a_fixed.jpg").size == (96, 64)


@pytest.mark.parametrize(
    "arguments",
    [
        ["enhance", "a.jpg", "-o", "a.jpg"],
        ["enhance", "a.jpg", "-o", "."],
        ["enhance", "a.jpg", "-o", "new/../a.jpg"],
        ["enhance", "a.jpg", "-o", "soft.jpg"],
        ["enhance", "a.jpg", "-o", "hard.jpg"],
        ["enhance", "soft.jpg", "-o", "a.jpg"],
        ["enhance", "a.jpg", "sub/a.jpg", "-o", "sub"],
        ["enhance", "b.jpg", "b_fixed.jpg"],
        ["enhance", "b_compare.jpg", "-o", "b.png", "--compare"],
        ["enhance", "a.jpg", "--reference", "b.jpg", "-o", "b.jpg"],
        ["wb", "a.jpg", "--confidence-map", "a.jpg"],
    ],
)
def test_no_route_leads_an_output_onto_an_input(photofix, arguments):
    Path("soft.jpg").symlink_to("a.jpg")
    os.link("a.jpg", "hard.jpg")
    for name in ("b.jpg", "b_fixed.jpg", "b_compare.jpg"):
        save_photo(Path(name), 3)
    before = contents(Path())
    ran = photofix(*arguments, "--overwrite")
    assert ran.code == 1 and "would replace an input" in ran.err
    assert contents(Path()).items() >= before.items()


def test_compare_puts_before_beside_after(photofix):
    assert photofix("enhance", "a.jpg", "--compare", "--wb", "3000K").code == 0
    both, before, after = (np.asarray(Image.open(f"a{tag}.jpg"), float) for tag in ("_compare", "", "_fixed"))
    assert np.abs(both - np.hstack([before, after])).mean() < 2 < np.abs(before - after).mean()


def test_bad_files_get_a_line_each_and_the_rest_go_on_in_order():
    Path("empty.jpg").touch()
    odd = str(save_photo(Path("[red] \u5199\u771f\x1b[2J.jpg")))
    photos = ["empty.jpg", "a.jpg", "missing.jpg", "sub", odd]
    code, lines, err = finish(start("enhance", *photos))
    assert code == 1
    assert [line["input"] for line in lines] == photos
    assert [line["status"] for line in lines] == ["failed", "done", "failed", "failed", "done"]
    assert [line.split(": ")[1] for line in err.splitlines() if "error" in line] == ["empty.jpg", "missing.jpg", "sub"]
    assert "[red] \u5199\u771f\\x1b[2J.jpg" in err
