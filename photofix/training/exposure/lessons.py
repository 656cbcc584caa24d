"""The batches that the shipped network learns from: which faults, how often, and what counts as the right answer."""

from collections.abc import Callable

import torch
from torch import Tensor

from photofix.networks.csec.maps import luma
from photofix.networks.csec.shipped import WHITE_DROP
from photofix.training.exposure import spoil
from photofix.training.exposure.pool import Pool
from photofix.training.exposure.scenes import Kind
from photofix.training.exposure.spoil import chance, uniform

Fault = Callable[[Tensor], tuple[Tensor, Tensor]]  # good photos to (input, target)

# What becomes of a good photo, and how often.
FAULT_ODDS: dict[Fault, float] = {
    spoil.misexposed: 5,
    spoil.flattened: 2,
    spoil.shaded: 2,
    spoil.backlit: 2,
    spoil.stretched: 0.6,
    spoil.unspoiled: 4.4,
}
FUSED_AS_GOOD = 0.15  # share of brackets whose fused target stands in for a good photo, so that a result is left alone
MOOD_WEIGHT = 4.0  # how much more often a good photo that is dark or bright on purpose is drawn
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
    unusual = _ramp((pool.brightness - 0.48).abs(), 0.14, 0.24) * is_good
    odds = torch.stack(
        [pool.weights * (1 - 0.8 * unusual * (pool.brightness < 0.48)), pool.weights * (1 + MOOD_WEIGHT * unusual)]
    )
    drawn = torch.multinomial(odds, size, replacement=True)
    items = torch.cat([drawn[0, :spoiled], drawn[1, spoiled:]])
    photo, target = spoil.random_view(torch.cat(pool.take(items), dim=1), side, smallest=0.55).chunk(2, dim=1)
    kinds = pool.kinds[items].view(-1, 1, 1, 1)
    is_pair = kinds == Kind.PAIR
    is_real = is_pair | ((kinds == Kind.BRACKET) & ~chance(photo, FUSED_AS_GOOD))

    photo, varied = _recoloured(photo, target)
    pieces = [fault(rows) for fault, rows in zip(FAULT_ODDS, varied.split(counts), strict=True) if len(rows)]
    made, made_target = (torch.cat(column) for column in zip(*pieces, strict=True))
    nudged = spoil.exposed(photo, uniform(photo, -0.5, 0.5))
    photo = torch.where(is_real, nudged, made)
    varied = torch.where(is_real, varied, made_target)

    # A pair is someone's own verdict, and stands as it is. Our own targets ask only for changes worth making.
    distance = (varied - photo).abs().mean((1, 2, 3), keepdim=True)
    varied = torch.lerp(photo, varied, torch.where(is_pair, 1, _ramp(distance, *CLOSE_ENOUGH)))
    return photo, _whites_kept(photo, varied)


def _recoloured(photo: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """The same cast and saturation on both, since neither is a fault of exposure; a few turn monochrome."""
    cast = (uniform(photo, -1, 1, 3) * torch.where(chance(photo, 0.2), 0.22, 0.04)).exp()
    saturation = uniform(photo, 0.85, 1.15) * ~chance(photo, 0.03)
    first, second = (spoil.saturated(each * cast / (1 + each * (cast - 1)), saturation) for each in (photo, target))
    return first, second


def _whites_kept(photo: Tensor, target: Tensor) -> Tensor:
    """What a photo has clipped cannot be recovered: the honest answer there is clean white, not the average grey."""
    clipped = _ramp(photo.amin(1, keepdim=True), 0.94, 1.0) ** 2
    return torch.lerp(target, torch.where(photo == target, target, luma(target).clamp(min=1 - WHITE_DROP)), clipped)
