import json
import os
import re
import shutil
import subprocess
from html import escape
from pathlib import Path

import pytest

from tests.batch.photos import save_photo

PAGE = Path("in_fixed/photofix-report.html")
PREVIEWS = Path("in_fixed/.photofix/previews")
ODD_NAME = "<img src=x onerror=document.body.remove()> <!--<script> & #1 \u5199\u771f.jpg"

# Runs in the page: moves a slider, then writes what a reader would see into the title.
PROBE = """<script>addEventListener("load", async () => {
  const image = document.querySelector(".before"), range = document.querySelector(".slider input");
  image.loading = "eager";
  await new Promise((loaded) => image.complete ? loaded() : image.onload = loaded);
  range.value = 20;
  range.dispatchEvent(new Event("input"));
  document.title = `${image.naturalWidth}x${image.naturalHeight} ${getComputedStyle(image).clipPath}`;
})</script>"""


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text())[1])


@pytest.fixture
def report(photofix):
    save_photo(Path("in/fine.jpg"), gain=1)
    save_photo(Path("in", ODD_NAME), gain=0.1)
    Path("in/bad.jpg").write_text("not a photo")
    return lambda *options: photofix("batch", "in", "--report", "--json", *options)


def test_the_page_works_in_a_browser_and_names_stay_text(report, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    report()
    probed = PAGE.with_name("probed.html").absolute()
    probed.write_text(PAGE.read_text() + PROBE)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    flags += "--disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom"
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [chromium, *flags.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}", probed.as_uri()]
    page = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert "<title>192x64 inset(0px 80% 0px 0px)</title>" in page
    assert f">{escape(ODD_NAME, quote=False)}</a>" in page
    assert "<li>bad.jpg: " in page


def test_photos_are_sorted_by_change_and_nothing_is_fetched(report):
    report()
    changes = [photo["change"] for photo in data_of(PAGE)["photos"]]
    assert len(changes) == 2 and changes == sorted(changes, reverse=True)
    assert "://" not in PAGE.read_text()


def test_a_finished_job_can_be_reported_and_previews_follow_edits(report, photofix):
    photofix("batch", "in")
    assert "done" not in report().states.values()
    before = set(PREVIEWS.iterdir())
    photofix("enhance", "in/fine.jpg", "-o", "in_fixed", "--strength", "0.3", "--quality", "60", "--overwrite")
    report()
    after = set(PREVIEWS.iterdir())
    assert (len(before), len(after), len(before & after)) == (2, 2, 1)


def test_a_strangers_page_is_kept(report):
    PAGE.parent.mkdir()
    PAGE.write_text("mine")
    assert "--overwrite" in report().err
    assert PAGE.read_text() == "mine"
