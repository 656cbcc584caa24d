"""Score a corrector on pairs, each at its input's own size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from photofix.errors import PhotofixError, UsageError
from photofix.files.photo import Photo
from photofix.training.exposure.metrics import lab_rmse, psnr, ssim
from photofix.training.exposure.pictures import as_srgb, check_same_shape, read_rendered
from photofix.training.exposure.scenes import Kind, Scene, Split

Corrector = Callable[[Photo], np.ndarray]  # to float32 sRGB (H, W, 3)
MEASURES = {"psnr": psnr, "ssim": ssim, "lab_rmse": lab_rmse}


@dataclass(frozen=True)
class Score:
    input: Path
    measures: dict[str, float]  # empty after an error
    error: PhotofixError | None = None


def pairs_to_score(scenes: Sequence[Scene], split: Split | None) -> list[Scene]:
    """The pairs of `split`; by default those of the most held-out split that has any."""
    for candidate in reversed(Split) if split is None else [split]:
        if pairs := [scene for scene in scenes if scene.kind is Kind.PAIR and scene.split is candidate]:
            return pairs
    raise UsageError("found no inputs with references", "see docs/training.md for the layouts, or give --references")


def native_corrector(network: nn.Module, device: torch.device) -> Corrector:
    """The network alone on the whole picture, as the paper measures."""
    network.to(device)

    @torch.no_grad()
    def correct(photo: Photo) -> np.ndarray:
        return network(_batch(as_srgb(photo)).to(device), stride=1)[0].permute(1, 2, 0).cpu().numpy()

    return correct


def score_pairs(pairs: Sequence[Scene], correct: Corrector) -> Iterator[Score]:
    for scene in pairs:
        assert scene.reference is not None
        for path in scene.inputs:
            try:
                photo, reference = read_rendered(path), read_rendered(scene.reference)
                check_same_shape(photo, reference, path)
            except PhotofixError as error:
                yield Score(path, {}, error)
                continue
            result = correct(photo)
            pictures = _batch(result), _batch(as_srgb(reference, (result.shape[1], result.shape[0])))
            yield Score(path, {name: float(measure(*pictures)) for name, measure in MEASURES.items()})


def _batch(srgb: np.ndarray) -> Tensor:
    return torch.from_numpy(srgb).permute(2, 0, 1)[None]
