from pathlib import Path

import pytest

from photofix.errors import PhotofixError, UsageError
from photofix.files import formats
from photofix.files.formats import Format, check_writable, default_output_format, is_photo_name, output_suffix


def test_format_names():
    assert [Format.for_output(name) for name in ("jpeg", ".TIF", "HEIF")] == [Format.JPEG, Format.TIFF, Format.HEIC]
    for name in ("dng", "gif"):
        with pytest.raises(UsageError, match="choose one of jpg, png"):
            Format.for_output(name)


def test_photo_names():
    assert [is_photo_name(Path(name)) for name in ("a.CR3", "a.Hif", "a.xmp", "jpg")] == [True, True, False, False]


@pytest.mark.parametrize(
    ("name", "suffix"), [("a.JPG", ".JPG"), ("a.jpeg", ".jpeg"), ("a.mpo", ".jpg"), ("a.nef", ".jpg")]
)
def test_a_suitable_suffix_is_kept(name, suffix):
    assert output_suffix(Path(name), Format.JPEG) == suffix


def test_without_the_encoder_heic_gives_jpeg_and_asking_for_it_names_the_extra(tmp_path, monkeypatch):
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x10ftypheic\0\0\0\0")
    monkeypatch.setattr(formats, "find_spec", lambda name: None)
    assert default_output_format(tmp_path / "a.heic") is Format.JPEG
    with pytest.raises(PhotofixError, match=r'pip install "\.\[heic\]"'):
        check_writable(Format.HEIC)
