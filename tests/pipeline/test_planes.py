from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import simplejpeg
from PIL import Image

from photofix.colour.spaces import ADOBE_RGB, SRGB
from photofix.files import read_photo, write_photo
from photofix.files.depth import to_depth, to_float
from photofix.files.formats import Format
from photofix.files.photo import Photo, Source
from photofix.pipeline import Correction, planes, render
from photofix.settings import Runtime
from tests.pipeline.scenes import WARM, lifting, noisy, psnr, scene

DARK = to_depth(noisy(scene(803, 1201) * np.float32(0.3)), np.uint8)  # odd sides, and three strips


def saved(path, subsampling="4:2:0", orientation=1):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(DARK).save(path, quality=97, subsampling=subsampling, exif=exif)
    return read_photo(path)


def by_planes(photo, correction, path, threads=None):
    with planes.rendering(photo, correction, Runtime(threads=threads)) as (_, strips):
        write_photo(photo, path, format=Format.JPEG, strips=strips)
    return path.read_bytes()


@pytest.mark.parametrize(
    ("subsampling", "orientation", "space"),
    [("4:2:0", 1, SRGB), ("4:2:0", 8, ADOBE_RGB), ("4:2:2", 1, SRGB), ("4:2:2", 6, SRGB)],
)
def test_the_jpeg_is_as_the_full_render_would_make_it(subsampling, orientation, space, tmp_path):
    photo = replace(saved(tmp_path / "dark.jpg", subsampling, orientation), space=space)
    correction = lifting(photo, balance=WARM)
    write_photo(render(photo, correction), tmp_path / "full.jpg", format=Format.JPEG)
    files = (tmp_path / "full.jpg").read_bytes(), by_planes(photo, correction, tmp_path / "planes.jpg")
    assert len({simplejpeg.decode_jpeg_header(file) for file in files}) == 1  # the size and the subsampling
    full, ours = (to_float(simplejpeg.decode_jpeg(file)) for file in files)
    assert min(psnr(full[part], ours[part]) for part in (np.s_[:], np.s_[-1], np.s_[:, -1])) > 38
    np.testing.assert_allclose(ours.mean(axis=(0, 1)), full.mean(axis=(0, 1)), atol=0.5 / 255)


def test_any_number_of_threads_gives_the_same_file(tmp_path):
    photo = saved(tmp_path / "dark.jpg")
    assert len({by_planes(photo, lifting(photo), tmp_path / f"{count}.jpg", count) for count in (1, 3)}) == 1


def test_lines_one_pixel_wide_are_toned_one_by_one():
    source = Source(Path(), Format.JPEG, (1024, 1024), colour_block=(2, 2))
    stripes = Photo(np.tile(np.uint8([0, 255, 20, 200])[:, None], (1024, 256, 3)), source=source)
    correction, rows = lifting(Photo(DARK)), slice(512, 576)
    with planes.rendering(stripes, correction, Runtime()) as (_, strips):
        luma = simplejpeg.decode_jpeg(strips.encode(rows, 100, "420"), "GRAY")[..., 0]
    assert np.abs(render(stripes, correction).pixels[rows].mean(axis=2) - luma).max() <= 2


def test_colour_that_changes_down_a_turned_photo_has_no_steps():
    source = Source(Path(), Format.JPEG, (1024, 1024), colour_block=(2, 1))
    wave = np.sin(np.arange(1024) / 4)[:, None, None] * [20, -10, 0]
    photo = Photo(np.tile((50 + wave).round().astype(np.uint8), (1, 1024, 1)), source=source)
    correction, rows = lifting(Photo(DARK)), slice(512, 576)
    with planes.rendering(photo, correction, Runtime()) as (_, strips):
        ours = simplejpeg.decode_jpeg(strips.encode(rows, 100, "444"))
    assert np.abs(render(photo, correction).pixels[rows] - ours.astype(int))[1:-1].mean() < 1


def test_only_a_large_subsampled_photo_that_becomes_a_jpeg_takes_the_shortcut():
    source = Source(Path(), Format.JPEG, (2000, 3000), colour_block=(2, 2))
    photo, correction = Photo(np.zeros((2000, 3000, 3), np.uint8), source=source), lifting(Photo(DARK))
    assert planes.suits(photo, correction, Format.JPEG, Runtime())
    assert not planes.suits(photo, correction, Format.PNG, Runtime())
    assert not planes.suits(photo, Correction(WARM), Format.JPEG, Runtime())
    for other in (
        replace(photo, pixels=DARK),
        replace(photo, alpha=photo.pixels[..., 0]),
        replace(photo, source=replace(source, colour_block=(1, 1))),
    ):
        assert not planes.suits(other, correction, Format.JPEG, Runtime())
