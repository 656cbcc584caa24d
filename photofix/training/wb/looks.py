"""Colours that a photographer means, and that look like casts. Each takes and gives (N, 3, H, W) sRGB in 0..1."""

import torch
from torch import Tensor

from photofix.training.draws import normal, smooth_noise, sometimes, uniform
from photofix.training.wb.augment import colour_of, mix

_GAMMA = 2.2  # gains on light act on sRGB by about this root


def restyled(srgb: Tensor) -> Tensor:
    """Other saturation, other hues of things, lifted or tinted shadows. Greys stay grey, but for those shadows."""
    identity = torch.eye(3, device=srgb.device)
    across = (identity.roll(1, 0) - identity.roll(-1, 0)) / 3**0.5
    turn = torch.where(sometimes(srgb, 0.1), uniform(srgb, -torch.pi, torch.pi), normal(srgb, 0.08))
    vividness = torch.where(sometimes(srgb, 0.15), uniform(srgb, 0.3, 0.7), 0.03 + normal(srgb, 0.2))
    saturation = vividness.exp() * ~sometimes(srgb, 0.02)
    srgb = mix((1 / 3 + saturation * ((identity - 1 / 3) * turn.cos() + across * turn.sin()))[:, 0], srgb)
    toning = (uniform(srgb, -0.03, 0.06) + normal(srgb, 0.02, 3)) * sometimes(srgb, 0.25)
    return (srgb + toning * (1 - srgb.mean(1, keepdim=True)).square()).clamp(0, 1)


def in_autumn(srgb: Tensor) -> Tensor:
    """Green leaves turn yellow, orange or red, in patches."""
    red, green, blue = srgb.split(1, dim=1)
    leaves = (green - blue).clamp_min(0) * (12 * (green - 0.8 * red) / (green + 0.1)).sigmoid()
    ripeness = (uniform(srgb, 0, 1) + 0.25 * smooth_noise(srgb, 5)).clamp(0, 1)
    redder = leaves * uniform(srgb, 0.7, 2) + (green - red).clamp_min(0) * (leaves / (leaves + 0.02))
    change = [redder, leaves * (0.45 - 0.9 * ripeness), -leaves * uniform(srgb, 0, 0.5)]
    return (srgb + torch.cat(change, 1)).clamp(0, 1)


def at_dusk(srgb: Tensor) -> Tensor:
    """An orange to pink glow on what is bright near the horizon, and blue to purple light on the rest.

    At times the glow is nearly gone, and all is dim and blue.
    """
    height = torch.linspace(0, 1, srgb.shape[2], device=srgb.device)[:, None]
    horizon, brightness = uniform(srgb, 0.15, 0.65), srgb.mean(1, keepdim=True)
    near = (-((height - horizon) / uniform(srgb, 0.15, 0.6)).square()).exp()
    glow = (near * (0.3 + 1.2 * brightness) + 0.12 * smooth_noise(srgb, 3)).clamp(0, 1)
    sun = colour_of(uniform(srgb, 1, 3.2) / _GAMMA, uniform(srgb, -0.5, 0.15) / _GAMMA)
    sky = colour_of(uniform(srgb, -1.2, 1) / _GAMMA, uniform(srgb, -0.5, 0.05) / _GAMMA)
    late = sometimes(srgb, 0.25)
    sky = torch.where(late, 0.6 * colour_of(uniform(srgb, -2.6, -1) / _GAMMA, uniform(srgb, -0.25, 0.1) / _GAMMA), sky)
    glow = torch.where(late, glow**3 * uniform(srgb, 0, 1), glow)
    ground = 1 - uniform(srgb, 0, 0.7) * (8 * (height - horizon - 0.15)).sigmoid() * (1 - 0.6 * brightness)
    return (srgb * sky.lerp(sun, glow) * (ground * uniform(srgb, 0.6, 0.95))).clamp(0, 1)


def by_candlelight(srgb: Tensor) -> Tensor:
    """A white-hot flame, and orange light that falls off into darkness around it."""
    places = torch.linspace(0, 1, srgb.shape[2], device=srgb.device)
    down, across = places[:, None] - uniform(srgb, 0.25, 0.8), places - uniform(srgb, 0.2, 0.8)
    light = 1 / (1 + (down.square() + across.square()) / uniform(srgb, 0.18, 0.35).square())
    flame = 4 * (-(down.square() / 5 + across.square()) / uniform(srgb, 0.008, 0.025).square()).exp()
    colour = colour_of(uniform(srgb, 1.5, 4) / _GAMMA, uniform(srgb, -0.1, 0.2) / _GAMMA)
    return ((srgb * light + flame) * colour / colour[:, :1].sqrt()).clamp(0, 1)
