"""What a second run skips, redoes and refuses."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from photofix.batch import folder
from photofix.batch.record import open_record
from tests.batch.photos import contents, save_photo

A, B = "in/a.jpg", "in/sub/b.jpg"
RESULT = Path("in_fixed/a.jpg")
RECORD = Path("in_fixed/.photofix/record.sqlite")


@pytest.fixture
def batch(photofix):
    save_photo(Path(A), 1)
    save_photo(Path(B), 2)
    return lambda *options: photofix("batch", "in", "--json", *options)


def test_mirrors_the_tree_with_the_results_of_enhance(batch, photofix):
    ran = batch()
    assert ran.code == 0
    assert [(line["input"], line["output"]) for line in ran.lines] == [(A, str(RESULT)), (B, "in_fixed/sub/b.jpg")]
    photofix("enhance", A, "-o", "alone.jpg")
    assert RESULT.read_bytes() == Path("alone.jpg").read_bytes()


def test_a_finished_job_is_skipped_and_still_tells_the_illuminant(batch):
    first, second = batch(), batch()
    assert (second.code, second.states) == (0, {A: "up to date", B: "up to date"})
    assert [line["illuminant"] for line in second.lines] == [line["illuminant"] for line in first.lines]


def test_content_decides_the_extension_whatever_format_came_before(batch):
    save_photo(Path("scan.png")).rename("in/scan")
    Path("in/README").write_text("not a photo")
    batch("--format", "webp")
    for _ in range(2):
        assert {line["output"] for line in batch().lines} == {str(RESULT), "in_fixed/scan.png", "in_fixed/sub/b.jpg"}


def test_a_deleted_result_is_made_again(batch):
    batch()
    RESULT.unlink()
    assert batch().states == {A: "done", B: "up to date"}


def test_a_changed_input_is_redone_even_with_its_size_and_date_kept(batch):
    source = save_photo(Path("in/c.tif"), 3)
    batch()
    before = source.stat()
    save_photo(source, 4)
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert source.stat().st_size == before.st_size
    assert batch().states == {A: "up to date", B: "up to date", "in/c.tif": "done"}


@pytest.mark.parametrize("options", [["--strength", "0.5"], ["--wb", "off"], ["--quality", "50"], ["--strip-metadata"]])
def test_changed_settings_are_redone(batch, options):
    batch()
    assert batch(*options).states == {A: "done", B: "done"}


def test_changed_weights_are_redone_but_not_a_changed_tile(batch, monkeypatch):
    batch()
    assert set(batch("--tile", "32", "--jobs", "1").states.values()) == {"up to date"}
    monkeypatch.setattr(folder, "weights_fingerprint", lambda runtime: "retrained")
    assert set(batch().states.values()) == {"done"}


def test_a_job_copied_to_another_disk_is_still_done(batch, photofix):
    batch()
    shutil.copytree("in", "disk/photos", copy_function=shutil.copyfile)
    shutil.copytree("in_fixed", "disk/results", copy_function=shutil.copyfile)
    assert set(photofix("batch", "disk/photos", "-o", "disk/results", "--json").states.values()) == {"up to date"}


def test_an_edited_result_is_kept_until_overwrite(batch):
    batch()
    ours = RESULT.read_bytes()
    edited = save_photo(RESULT, 9).read_bytes()
    assert batch().states[A] == "edited since"
    refused = batch("--strength", "0.5")
    assert (refused.code, refused.states) == (1, {A: "failed", B: "done"})
    assert RESULT.read_bytes() == edited
    assert batch("--overwrite").states[A] == "done"
    assert RESULT.read_bytes() == ours


def test_an_edit_that_keeps_size_and_date_is_not_replaced(batch):
    batch()
    before = RESULT.stat()
    RESULT.write_bytes(edited := RESULT.read_bytes()[:-3] + b"\0\xff\xd9")
    os.utime(RESULT, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert batch("--strength", "0.5").states[A] == "failed"
    assert RESULT.read_bytes() == edited


def test_a_strangers_file_is_kept(batch):
    theirs = save_photo(RESULT, 9).read_bytes()
    ran = batch()
    assert (ran.code, ran.states) == (1, {A: "failed", B: "done"})
    assert "--overwrite" in ran.err
    assert RESULT.read_bytes() == theirs


def test_a_second_card_with_the_same_names_replaces_nothing(batch, photofix):
    batch()
    before = contents(Path("in_fixed"))
    save_photo(Path("card/a.jpg"), 9)
    assert photofix("batch", "card", "-o", "in_fixed", "--json").states == {"card/a.jpg": "failed"}
    assert contents(Path("in_fixed")) == before


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_no_input_is_replaced_through_a_link(batch, link):
    RESULT.parent.mkdir()
    link(Path(B).absolute(), RESULT)
    Path("in_fixed/sub").symlink_to("../in/sub")
    before = contents(Path("in"))
    assert batch("--overwrite").states == {A: "failed", B: "failed"}
    assert contents(Path("in")) == before


def test_an_output_folder_above_the_input_puts_nothing_among_the_inputs(batch):
    save_photo(Path("in/in/new.jpg"))
    assert batch("-o", ".").states == {A: "done", B: "done", "in/in/new.jpg": "failed"}


def test_a_stop_between_recording_and_renaming_is_made_good(batch, monkeypatch):
    batch()
    rename = Path.replace

    def stop_at_result(path, target):
        if target == RESULT:
            raise KeyboardInterrupt
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stop_at_result)
        assert batch("--strength", "0.5").code == 130
    assert batch("--strength", "0.5").states == {A: "done", B: "done"}


def test_a_bad_file_is_listed_once_and_the_rest_go_on(batch):
    Path("in/bad.jpg").write_text("not a photo")
    Path("in/gone.jpg").symlink_to("nowhere")
    ran = batch()
    assert (ran.code, ran.states) == (1, {A: "done", B: "done", "in/bad.jpg": "failed", "in/gone.jpg": "failed"})
    assert ran.err.count("in/bad.jpg") == 1
    assert "2 done, 2 failed" in ran.err


def test_a_dry_run_shows_the_plan_and_writes_nothing(batch, photofix):
    save_photo(Path("in/a.png"))
    ran = photofix("batch", "in", "--dry-run", "--format", "jpg")
    assert "in/a.png -> in_fixed/a_png.jpg" in ran.out.splitlines()
    assert not Path("in_fixed").exists()
    batch()
    RESULT.unlink()
    record = RECORD.read_bytes()
    assert batch("--dry-run").states == {A: "dry run", "in/a.png": "up to date", B: "up to date"}
    assert RECORD.read_bytes() == record


def test_names_that_are_not_text_are_done_and_remembered(batch):
    name = str(save_photo(Path("in", os.fsdecode(b"caf\xe9 \n[red].jpg"))))
    assert batch().states[name] == "done"
    assert batch().states[name] == "up to date"


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_folder_in_use_is_refused(batch, options):
    with open_record(Path("in_fixed")):
        ran = batch(*options)
    assert (ran.code, ran.lines) == (1, [])
    assert "another photofix batch" in ran.err


def test_a_later_or_damaged_record_is_refused(batch):
    batch()
    with closing(sqlite3.connect(RECORD)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "upgrade photofix" in batch().err
    RECORD.write_bytes(b"scribble" * 1000)
    assert "the record is damaged" in batch().err
