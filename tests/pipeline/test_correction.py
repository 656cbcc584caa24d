import json

import numpy as np
import pytest

from photofix.errors import PhotofixError
from photofix.files.photo import Photo
from photofix.pipeline import Correction, decide
from photofix.settings import Settings, Temperature
from tests.pipeline.scenes import WARM, StandInNetworks, psnr, raw_photo, rendered, scene

SETTINGS = Settings(Temperature(4500), strength=0.8)


@pytest.mark.parametrize("photo", [Photo(scene() * 0.3), raw_photo(scene() * 0.05)])
def test_a_saved_correction_renders_the_same_picture(photo):
    correction = decide(photo, SETTINGS, StandInNetworks())
    restored = Correction.from_json(correction.to_json())
    np.testing.assert_array_equal(rendered(photo, restored), rendered(photo, correction))


def test_a_correction_fits_the_same_photo_at_another_size():
    small, large = Photo(scene(100, 150) * 0.3), Photo(scene(400, 600) * 0.3)
    own, borrowed = (rendered(large, decide(photo, SETTINGS, StandInNetworks())) for photo in (large, small))
    assert psnr(own, borrowed) > 45


def test_a_later_format_is_refused():
    stored = json.loads(Correction(WARM).to_json()) | {"version": 2}
    with pytest.raises(PhotofixError, match="later photofix"):
        Correction.from_json(json.dumps(stored))


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"version": 1, "balance": {}, "tone": null, "levels": null}'])
def test_other_text_is_refused(text):
    with pytest.raises(PhotofixError, match="not a saved correction"):
        Correction.from_json(text)
