import cv2
import numpy as np
import pytest

from photofix.files.depth import to_depth
from photofix.files.photo import Photo
from photofix.pipeline.proxy import Proxy, preview
from tests.pipeline.scenes import psnr, scene


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_a_large_photo_is_averaged_by_area(dtype):
    srgb = scene(1500, 700)
    expected = cv2.resize(srgb, (256, 256), interpolation=cv2.INTER_AREA)
    assert psnr(Proxy.of(Photo(to_depth(srgb, dtype))).pixels, expected) > 45


@pytest.mark.parametrize("shape", [(3000, 1, 3), (3000, 3, 1), (1100, 2, 3), (1100, 300, 1)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_tall_photo_of_any_width_keeps_its_level(shape, dtype):
    pixels = to_depth(np.full(shape, 0.2, np.float32), dtype)
    np.testing.assert_allclose(Proxy.of(Photo(pixels), (250, 256)).pixels, np.full((250, 256, 3), 0.2), rtol=1e-5)


def test_the_proxy_of_a_very_dark_photo_is_finer_than_its_levels():
    pixels = np.zeros((2048, 2048, 3), np.uint8)
    pixels[::2, ::2] = 1
    np.testing.assert_allclose(Proxy.of(Photo(pixels)).pixels, 0.25 / 255, rtol=1e-4)


def test_a_preview_keeps_its_proportions_and_shows_holes_as_white():
    alpha = np.full((200, 300), 255, np.uint8)
    alpha[:100] = 0
    shown = preview(Photo(np.full((200, 300, 1), 40, np.uint8), alpha=alpha), 60)
    assert shown.shape == (40, 60, 3)
    assert (shown[:20] == 255).all()
    assert (shown[20:] == 40).all()
