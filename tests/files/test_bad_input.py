import os
import struct
import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image

from photofix.colour.spaces import DISPLAY_P3
from photofix.errors import PhotofixError
from photofix.files import read_photo, write_photo
from photofix.files.formats import Format
from photofix.files.photo import Photo
from tests.files.makers import camera_scene, jpeg_bytes, png_chunk, scene, with_pillow, write_dng


def refusal(path, **options):
    """The message, checked to be one line with the file and a remedy."""
    with pytest.raises(PhotofixError) as caught:
        read_photo(path, **options)
    message = str(caught.value)
    assert message.startswith(f"{path}: ") and caught.value.remedy and "\n" not in message
    return caught.value.cause


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jpg", b"", "empty"),
        ("a.jpg", b"just some text", "not JPEG"),
        ("a.jpg", b"<!DOCTYPE html><title>404</title>", "web page"),
        ("a.png", b"GIF89a" + bytes(50), "GIF"),
        ("a.heic", b"\0\0\0\x14ftypqt  \0\0\0\0qt  " + bytes(50), "video"),
        ("a.cr2", bytes(5000), "RAW file is damaged"),
        ("a.txt", b"notes", "not a photo format"),
    ],
)
def test_files_that_are_no_photos(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert cause in refusal(tmp_path / name)


def test_paths_that_are_no_files(tmp_path):
    assert "cannot open" in refusal(tmp_path / "missing.jpg")
    assert "folder" in refusal(tmp_path)
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.jpg")
        assert "pipe" in refusal(tmp_path / "pipe.jpg")


@pytest.mark.parametrize("kept", [0.02, 0.3, 0.6, 0.97])
def test_truncated_files(format, kept, save, capfd):
    path = save(Photo(np.random.default_rng(0).integers(0, 256, (64, 600, 3), np.uint8)), format)
    os.truncate(path, int(path.stat().st_size * kept))
    assert "truncated" in refusal(path)
    assert capfd.readouterr().err == ""


def test_truncated_raw(tmp_path, capfd):
    path = write_dng(tmp_path / "a.dng", camera_scene())
    os.truncate(path, path.stat().st_size - 1000)
    assert "truncated" in refusal(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("padding", [b"", b"\0\0\0"])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(3000)], ids=["cut", "closed", "zeros"])
def test_half_a_jpeg_is_never_filled_with_grey(progressive, padding, ending, tmp_path):
    data = jpeg_bytes(scene(200, 300), progressive=progressive).replace(b"\xff\xdb", padding + b"\xff\xdb", 1)
    (tmp_path / "a.jpg").write_bytes(data[: len(data) * 2 // 3] + ending)
    assert "truncated" in refusal(tmp_path / "a.jpg")


def test_a_flipped_bit_in_a_png(tmp_path):
    data = bytearray(with_pillow(tmp_path / "a.png").read_bytes())
    data[200] ^= 1
    (tmp_path / "a.png").write_bytes(data)
    assert "damaged" in refusal(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [("png", "animated PNG"), ("webp", "animated WebP"), ("avif", "animated AVIF"), ("tif", "multi-page TIFF")],
)
def test_animations_and_pages(suffix, kind, tmp_path):
    path = with_pillow(tmp_path / f"a.{suffix}", save_all=True, append_images=[Image.fromarray(scene(seed=1))])
    assert kind in refusal(path)


def test_several_pictures_in_one_heic(tmp_path):
    heif = pytest.importorskip("pillow_heif").from_pillow(Image.fromarray(scene()))
    heif.add_from_pillow(Image.fromarray(scene(seed=1)))
    heif.save(tmp_path / "a.heic")
    assert "multi-image HEIC of 2" in refusal(tmp_path / "a.heic")


def test_the_limit_holds_for_every_format_and_can_be_raised(format, save):
    path = save(Photo(scene()), format)
    assert "64 x 48 pixels, more than the limit" in refusal(path, max_megapixels=0.003)
    assert read_photo(path, max_megapixels=0.004).pixels.shape == (48, 64, 3)


def claim_size(path, side):
    """Make a small file's header claim `side` x `side` pixels."""
    data = path.read_bytes()
    if path.suffix == ".jpg":
        data = data.replace(struct.pack(">BHH", 8, 48, 64), struct.pack(">BHH", 8, side, side))
    elif path.suffix == ".png":
        data = data[:8] + png_chunk(b"IHDR", struct.pack(">II", side, side) + data[24:29]) + data[33:]
    elif path.suffix == ".webp":
        data = data[:24] + (side - 1).to_bytes(3, "little") * 2 + data[30:]
    elif path.suffix in (".avif", ".heic"):
        data = data.replace(b"ispe" + struct.pack(">III", 0, 64, 64), b"ispe" + struct.pack(">III", 0, side, side))
    path.write_bytes(data)
    if path.suffix in (".tiff", ".dng"):
        with tifffile.TiffFile(path, mode="r+b") as tiff:
            for tag in ("ImageWidth", "ImageLength"):
                (tiff.pages[0].pages or tiff.pages)[0].tags[tag].overwrite(side)


@pytest.mark.parametrize("side", [30_000, 60_000])
def test_a_huge_header_is_refused_before_memory_is_taken(format, side, save):
    path = save(Photo(scene(48 if format is Format.JPEG else 64), DISPLAY_P3), format)
    read_photo(path)  # so that the imports are not counted
    claim_size(path, side)
    tracemalloc.start()
    cause = refusal(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"{side} x {side} pixels, more than the limit of 500" in cause
    assert peak < 5e6


def test_a_huge_raw_header(tmp_path):
    claim_size(write_dng(tmp_path / "a.dng", camera_scene()), 60_000)
    assert "more than the limit" in refusal(tmp_path / "a.dng")


def test_a_picture_too_wide_for_its_format(tmp_path):
    with pytest.raises(PhotofixError, match="WEBP cannot hold a side of more than 16383"):
        write_photo(Photo(scene(1, 17_000)), tmp_path / "a.webp", format=Format.WEBP)
    assert not list(tmp_path.iterdir())
