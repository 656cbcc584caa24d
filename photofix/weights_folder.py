"""Where weights are found, and the version of their format."""

from pathlib import Path

from photofix.errors import PhotofixError

FORMAT_KEY = "photofix.format"
FORMAT_VERSION = 1

EXPOSURE_NETWORK, RAW_NETWORK, RENDERED_NETWORK = "exposure", "wb_raw", "wb_rendered"  # their files' stems
EXPOSURE_STRIDE = 3  # that network corrects every third row and column: plenty to fit a tone grid to

# A wheel holds the weights inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).parent
SHIPPED = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"

DAMAGED_REMEDY = "reinstall photofix, or give --weights a folder written by `photofix train`"


def find_weights(name: str, suffix: str, folder: Path | None = None) -> Path:
    """The file of network `name`. A user's `folder` may hold only some networks: the shipped ones fill in."""
    if folder is not None:
        held = {path.stem for path in folder.glob("*") if path.suffix in (".onnx", ".safetensors")}
        if not held & {path.stem for path in SHIPPED.glob("*.onnx")} and name not in held:
            raise PhotofixError("no photofix weights in this folder", "give one written by `photofix train`", folder)
    path = (folder if folder is not None and name in held else SHIPPED) / f"{name}{suffix}"
    if not path.is_file():
        raise PhotofixError("weights are missing", DAMAGED_REMEDY, path)
    return path


def check_format(metadata: dict[str, str], path: Path) -> None:
    """Refuse a file that is not ours, or that a later release wrote."""
    version = metadata.get(FORMAT_KEY, "")
    if not version.isdecimal():
        raise PhotofixError("not a photofix weights file", DAMAGED_REMEDY, path)
    if int(version) > FORMAT_VERSION:
        raise PhotofixError(f"written in format {version} by a later photofix", "upgrade photofix", path)
