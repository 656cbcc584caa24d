"""The layer that CSEC and FC4 are both built from."""

import copy
from itertools import pairwise

from torch import nn


def convolution(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def norms_folded(network: nn.Module) -> nn.Module:
    """A copy for inference, with each batch norm made part of the convolution before it."""
    network = copy.deepcopy(network)
    for parent in list(network.modules()):
        for (name, layer), (next_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, nn.utils.fuse_conv_bn_eval(layer, norm))
                setattr(parent, next_name, getattr(norm, "act", nn.Identity()))  # timm's norms hold their activation
    return network
