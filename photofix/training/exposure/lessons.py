"""The batches that the shipped network learns from: which faults, how often, and what counts as the right answer."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from photofix.networks.csec.maps import luma
from photofix.networks.csec.shipped import WHITE_DROP
from photofix.training.draws import sometimes, uniform
from photofix.training.exposure import spoil
from photofix.training.exposure.pool import Pool
from photofix.training.exposure.scenes import Kind

Fault = Callable[[Tensor], tuple[Tensor, Tensor]]  # good photos to (input, target)

# What becomes of a good photo, and how often.
FAULT_ODDS: dict[Fault, float] = {
    spoil.misexposed: 5,
    spoil.flattened: 2,
    spoil.shaded: 1.5,
    spoil.subject_shaded: 1.5,
    spoil.backlit: 1.3,
    spoil.stretched: 0.4,
    spoil.low_key: 0.6,
    spoil.unspoiled: 6,
}
FUSED_AS_GOOD = 0.15  # share of brackets whose fused target stands in for a good photo, so that a result is left alone
# The mean levels over which a good photo comes to count as dark or bright on purpose, and is drawn so much more often.
LOW_KEY, LOW_KEY_WEIGHT = (0.32, 0.18), 6.0
HIGH_KEY, HIGH_KEY_WEIGHT = (0.62, 0.75), 2.0
MOOD_WEIGHT = 9.0  # likewise, for one that is labelled as having a mood
BLOCKED_SHARE = (0.17, 0.3)  # of the frame in shadow, over which a good photo comes to have its shadows opened
SHADOW_LOG_GAIN = 0.85
HIGHLIGHT_SLOPE = 2.5  # any steeper a fall from white shows as a hard edge round what is clipped
CLOSE_ENOUGH = (0.035, 0.075)  # mean distance from a made-up target below which a photo is left alone, fully and partly


def _ramp(value: Tensor, low: float, high: float) -> Tensor:
    return ((value - low) / (high - low)).clamp(0, 1)


def plain_batch(pool: Pool, size: int, side: int) -> tuple[Tensor, Tensor]:
    """Whole pairs, mirrored at random: (input, target), each (size, 3, side, side)."""
    items = torch.multinomial(pool.weights, size, replacement=True)
    photo, target = spoil.random_view(torch.cat(pool.take(items), dim=1), side, smallest=1).chunk(2, dim=1)
    return photo, target


def mixed_batch(pool: Pool, size: int, side: int) -> tuple[Tensor, Tensor]:
    """Real pairs and brackets among good photos, spoiled and not: (input, target), each (size, 3, side, side)."""
    choices = torch.multinomial(torch.tensor(list(FAULT_ODDS.values())), size, replacement=True)
    counts = choices.bincount(minlength=len(FAULT_ODDS)).tolist()
    spoiled = size - counts[-1]

    # Photos with a mood teach what to leave alone; as targets of a repair they would teach timidity.
    is_good = pool.kinds == Kind.GOOD
    low_key, high_key = _ramp(pool.brightness, *LOW_KEY) * is_good, _ramp(pool.brightness, *HIGH_KEY) * is_good
    to_leave = 1 + LOW_KEY_WEIGHT * low_key + HIGH_KEY_WEIGHT * high_key + MOOD_WEIGHT * pool.has_mood
    odds = pool.weights * torch.stack([1 - 0.9 * low_key, to_leave])
    drawn = torch.multinomial(odds, size, replacement=True)
    items = torch.cat([drawn[0, :spoiled], drawn[1, spoiled:]])
    photo, target = spoil.random_view(torch.cat(pool.take(items), dim=1), side, smallest=0.55).chunk(2, dim=1)
    kinds = pool.kinds[items].view(-1, 1, 1, 1)
    is_pair = kinds == Kind.PAIR
    is_real = is_pair | ((kinds == Kind.BRACKET) & ~sometimes(photo, FUSED_AS_GOOD))

    photo, varied = _recoloured(photo, target)
    pieces = [fault(rows) for fault, rows in zip(FAULT_ODDS, varied.split(counts), strict=True) if len(rows)]
    made, made_target = (torch.cat(column) for column in zip(*pieces, strict=True))
    nudged = spoil.exposed(photo, uniform(photo, -0.5, 0.5))
    photo = torch.where(is_real, nudged, made)
    varied = torch.where(is_real, varied, made_target)

    # A pair is someone's own verdict, and stands as it is. Our own targets ask only for changes worth making.
    varied = torch.where(is_pair, varied, _highlights_kept(photo, varied))
    distance = (varied - photo).abs().mean((1, 2, 3), keepdim=True)
    varied = torch.lerp(photo, varied, torch.where(is_pair, 1, _ramp(distance, *CLOSE_ENOUGH)))
    keeps_shadows = is_real | pool.has_mood[items].view(-1, 1, 1, 1)
    return photo, _whites_kept(photo, torch.where(keeps_shadows, varied, _shadows_opened(photo, varied)))


def _recoloured(photo: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """The same cast and saturation on both, since neither is a fault of exposure; a few turn monochrome."""
    cast = (uniform(photo, -1, 1, 3) * torch.where(sometimes(photo, 0.2), 0.22, 0.04)).exp()
    saturation = uniform(photo, 0.85, 1.15) * ~sometimes(photo, 0.03)
    first, second = (spoil.saturated(each * cast / (1 + each * (cast - 1)), saturation) for each in (photo, target))
    return first, second


def _highlights_kept(photo: Tensor, target: Tensor) -> Tensor:
    """Brightening never takes what had detail up to white, even where the original photo had lost it."""
    ceiling = torch.maximum(luma(photo), 0.85 + 0.15 * _ramp(luma(photo), 0.7, 1))
    return target * (ceiling / (luma(target) + 1e-6)).clamp(max=1)


def _shadows_opened(photo: Tensor, target: Tensor) -> Tensor:
    """Many photos that pass for good have large blocked shadows. Left in, they would teach that backlight is fine."""
    thumbnail = functional.avg_pool2d(luma(target), 4)
    share = ((thumbnail > 0.03) & (thumbnail < 0.24)).float().mean((2, 3), keepdim=True)
    wanted = _ramp(share, *BLOCKED_SHARE) * _ramp(thumbnail.mean((2, 3), keepdim=True), 0.2, 0.32)  # not if low-key
    wanted = wanted * _ramp(luma(photo).std((2, 3), keepdim=True), 0.13, 0.19)  # nor if there is no bright part
    area = spoil.snapped(luma(target), luma(target), detail=0.02)
    peak = target.amax(1, keepdim=True)
    return target / (peak + (1 - peak) * (-SHADOW_LOG_GAIN * wanted * _ramp(area, 0.5, 0.12)).exp())


def _whites_kept(photo: Tensor, target: Tensor) -> Tensor:
    """What a photo has clipped cannot be recovered: the honest answer there is clean white, not the average grey."""
    below_white = (0.985 - photo.amin(1, keepdim=True)).relu()
    return torch.maximum(target, (1 - WHITE_DROP) * luma(photo) - HIGHLIGHT_SLOPE * below_white)
