from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import simplejpeg

from photofix.colour.spaces import ADOBE_RGB, SRGB
from photofix.files.depth import to_depth, to_float
from photofix.files.formats import Format
from photofix.files.photo import Compression, Photo, Source
from photofix.pipeline import render
from photofix.pipeline.half_colour import suits
from photofix.settings import Runtime
from tests.pipeline.scenes import WARM, lifting, noisy, psnr, scene


def through_jpeg(pixels):
    return simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(pixels, 97, colorsubsampling="420"))


DARK = through_jpeg(to_depth(noisy(scene(401, 603) * np.float32(0.3)), np.uint8))


@pytest.mark.parametrize("space", [SRGB, ADOBE_RGB])
def test_the_jpeg_is_as_the_full_render_would_make_it(space):
    photo = Photo(DARK, space)
    correction = lifting(photo, balance=WARM)
    full, half = (to_float(through_jpeg(render(photo, correction, half_colour=half).pixels)) for half in (False, True))
    assert 38 < psnr(full, half) < 80
    np.testing.assert_allclose(half.mean(axis=(0, 1)), full.mean(axis=(0, 1)), atol=1 / 255)


@pytest.mark.parametrize("tile", [25, 200])
def test_any_tile_gives_the_same_picture(tile):
    correction = lifting(Photo(DARK), balance=WARM)
    tiled, whole = (render(Photo(DARK), correction, Runtime(tile=side), half_colour=True) for side in (tile, None))
    assert np.abs(tiled.pixels.astype(int) - whole.pixels).max() <= 1


def test_lines_one_pixel_wide_are_toned_one_by_one():
    stripes = Photo(np.tile(np.uint8([0, 255, 20, 200])[:, None], (8, 4, 3)))
    full, half = (render(stripes, lifting(Photo(DARK)), half_colour=half).pixels.astype(int) for half in (False, True))
    assert np.abs(full - half).max() <= 2


def test_only_a_large_420_jpeg_that_stays_one_takes_the_shortcut():
    source = Source(Path(), Format.JPEG, (2000, 3000), Compression(chroma="420"))
    photo = Photo(np.zeros((2000, 3000, 3), np.uint8), source=source)
    assert suits(photo, Format.JPEG)
    assert not suits(photo, Format.PNG)
    assert not suits(replace(photo, pixels=DARK), Format.JPEG)
    assert not suits(replace(photo, source=replace(source, compression=Compression(chroma="422"))), Format.JPEG)
