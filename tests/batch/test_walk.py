import os

import pytest

from photofix.batch.walk import find_photos
from photofix.errors import UsageError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_passes_over_what_is_not_a_photo_of_the_users(tmp_path):
    touch(tmp_path, "a.JPG", "day/b.nef", "day/b.xmp", "clip.mov", "._a.JPG", ".trash/c.jpg", "@eaDir/d.jpg")
    touch(tmp_path, "out/a.JPG", "earlier/a.JPG", "earlier/.photofix/record.sqlite")
    os.mkfifo(tmp_path / "pipe.jpg")
    tree = find_photos(str(tmp_path), str(tmp_path / "out"))
    assert tree.photos == ["a.JPG", "day/b.nef"]
    assert tree.earlier_outputs == ["earlier/"]
    assert tree.others == {".xmp": 1, ".mov": 1, ".jpg": 1}


def test_links_are_followed_once_and_never_up_or_into_the_output(tmp_path):
    touch(tmp_path, "in/z/a.jpg", "elsewhere/b.jpg", "sibling/c.jpg", "in_fixed/z/a.jpg")
    for link, target in {"alias": "z", "z/loop": "..", "up": "..", "far": "../elsewhere", "me": "me"}.items():
        (tmp_path / "in" / link).symlink_to(target)
    (tmp_path / "in/results").symlink_to("../in_fixed/z")
    assert find_photos(str(tmp_path / "in")).photos == ["far/b.jpg", "z/a.jpg"]


@pytest.mark.parametrize("spelling", [".", "../in", "../in/"])
def test_the_default_output_stands_beside_the_folder(tmp_path, monkeypatch, spelling):
    touch(tmp_path, "in/a.jpg")
    monkeypatch.chdir(tmp_path / "in")
    assert os.path.realpath(find_photos(spelling).output) == str(tmp_path / "in_fixed")


@pytest.mark.parametrize("output", ["in", "in/", "link", "in/new/..", "in/a.jpg"])
def test_the_output_cannot_be_the_folder_itself(tmp_path, output):
    touch(tmp_path, "in/a.jpg")
    (tmp_path / "link").symlink_to("in")
    with pytest.raises(UsageError):
        find_photos(str(tmp_path / "in"), f"{tmp_path}/{output}")
