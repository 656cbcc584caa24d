"""Model-made masks of people and faces, for photos that have none.

DINOv2 (Oquab et al., 2023) describes each patch so well that a linear rule separates people from the rest. Even
loose boxes are enough to fit that rule: DETR's (Carion et al., 2020) for people, and an LBP cascade's for faces.
"""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
import torch
from skimage.data import lbp_frontal_face_cascade_filename
from skimage.feature import Cascade
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor
from torch.nn import functional

from photofix.errors import UsageError
from photofix.networks.csec.unet import resized
from photofix.training.download import downloading

PATCHES = 18  # along a side
BOXED_PHOTOS = 320  # DETR is slow, and two linear rules need no more
_PATCH_PIXELS = 14
_PERSON = 1  # COCO's class
_FACE_BIAS = 1.5  # log odds, for the faces that the cascade missed and that were learned as none


def _normalised(photo: np.ndarray, size: Sequence[int]) -> Tensor:
    scaled = (torch.from_numpy(photo) - torch.tensor(IMAGENET_DEFAULT_MEAN)) / torch.tensor(IMAGENET_DEFAULT_STD)
    return resized(scaled.permute(2, 0, 1)[None], size)


@torch.no_grad()
def describe(photos: Sequence[np.ndarray]) -> Tensor:
    """DINOv2's features, half-precision (N, PATCHES, PATCHES, 384), of float32 sRGB photos (H, W, 3)."""
    from transformers import Dinov2Model

    with downloading("DINOv2"):
        model = Dinov2Model.from_pretrained("facebook/dinov2-small")
    size = (PATCHES * _PATCH_PIXELS,) * 2
    tokens = torch.cat([model(_normalised(photo, size)).last_hidden_state.half() for photo in photos])
    return tokens[:, 1:].unflatten(1, (PATCHES, PATCHES))


def _covered(boxes: Tensor) -> Tensor:
    """(PATCHES, PATCHES): whether a patch's middle is in one of `boxes`, (K, 4): middle x and y, width, height."""
    middles = (torch.arange(PATCHES) + 0.5) / PATCHES
    across, down = ((middles - boxes[:, axis, None]).abs() < boxes[:, 2 + axis, None] / 2 for axis in (0, 1))
    return (down[:, :, None] & across[:, None]).any(0)


@torch.no_grad()
def person_boxes(photos: Sequence[np.ndarray]) -> Tensor:
    """(N, PATCHES, PATCHES): the patches inside DETR's boxes round people."""
    from transformers import DetrForObjectDetection

    with downloading("DETR"):
        model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    found = (model(_normalised(photo, photo.shape[:2])) for photo in photos)
    return torch.stack([_covered(each.pred_boxes[each.logits.softmax(2)[..., _PERSON] > 0.9]) for each in found])


def face_boxes(photos: Sequence[np.ndarray]) -> Tensor:
    """(N, PATCHES, PATCHES): the patches inside scikit-image's boxes round faces that look at the camera."""
    cascade = Cascade(lbp_frontal_face_cascade_filename())
    covered = torch.zeros(len(photos), PATCHES, PATCHES, dtype=torch.bool)
    for index, photo in enumerate(photos):
        faces = cascade.detect_multi_scale(photo, 1.2, 1, (28, 28), (240, 240))
        boxes = [(f["c"] + f["width"] / 2, f["r"] + f["height"] / 2, f["width"], f["height"]) for f in faces]
        covered[index] = _covered(torch.tensor(boxes).view(-1, 4) / torch.tensor(photo.shape[1::-1] * 2))
    return covered


def linear_rule(examples: Tensor, yes: Tensor, no: Tensor, features: Tensor) -> Tensor:
    """The chance at every patch of `features`, by logistic regression on the `examples` marked `yes` and `no`."""
    known, answers = examples[yes | no].float(), yes[yes | no].float()
    rule = torch.zeros(features.shape[-1] + 1, requires_grad=True)
    optimiser = torch.optim.LBFGS([rule], max_iter=80, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        optimiser.zero_grad()
        total = functional.binary_cross_entropy_with_logits(known @ rule[1:] + rule[0], answers)
        total = total + 0.02 * rule[1:].square().sum()
        total.backward()
        return total

    optimiser.step(cost)
    return torch.stack([(each.float() @ rule[1:] + rule[0]).detach().sigmoid() for each in features])


def label_people(photos: Sequence[np.ndarray]) -> Tensor:
    """(N, 2, PATCHES, PATCHES): the chance that a patch shows a person, and a face."""
    features, some = describe(photos), slice(None, None, math.ceil(len(photos) / BOXED_PHOTOS))
    boxed = person_boxes(photos[some])
    person = linear_rule(features[some], boxed, ~boxed, features)
    peopled = (person > 0.5).sum((1, 2)) >= 6
    empty = ~peopled & (torch.arange(len(photos)) % 12 == 0)  # a sample of the other photos

    boxed = torch.zeros_like(person, dtype=torch.bool)
    boxed[peopled] = face_boxes(list(compress(photos, peopled)))
    faces = boxed & (person > 0.5)
    if not faces.any():
        raise UsageError("found no faces to learn from", "add photos of people")
    known = (faces.sum((1, 2)) >= 2) | empty  # the cascade misses many, so no box is no proof of no face
    face = linear_rule(features[known], faces[known], ~boxed[known], features)
    face = (face.logit() + _FACE_BIAS).sigmoid() * (person > 0.3)

    # A box round a portrait covers its background too. Each photo's surest and least sure patches set that right.
    known = peopled | empty
    for _ in range(2):
        low, high = person.flatten(1).quantile(torch.tensor([0.25, 0.75]), dim=1)[..., None, None]
        yes = (person > high.clamp(min=0.6)) | (face > 0.7)
        no = (person < low.clamp(min=0.2)) & ~yes
        person = linear_rule(features[known], yes[known], no[known], features)
    return torch.stack([torch.maximum(person, face), face], dim=1)
