"""The one training loop: a step or time budget, seeds, averaged weights, resuming, mixed precision, torchrun."""

import copy
import math
import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from photofix.backends.torch_device import is_available, require
from photofix.errors import PhotofixError
from photofix.settings import Device
from photofix.training.checkpoint import RunState
from photofix.training.step import Step
from photofix.training.task import Task

CHECKPOINT_SECONDS = 60
WARM_UP = 0.03  # share of the run


@dataclass(frozen=True)
class Schedule:
    """The run ends, with its learning rate annealed, at `steps` or after `minutes`, whichever is first."""

    steps: int
    learning_rate: float
    minutes: float | None = None
    weight_decay: float = 0.01
    seed: int = 0
    validations: int = 5

    def share_done(self, step: int, seconds: float) -> float:
        by_time = 0.0 if self.minutes is None else seconds / max(60 * self.minutes, 1e-9)
        return min(1.0, max(step / self.steps, by_time)) if self.steps else 1.0

    def rate(self, done: float) -> float:
        return self.learning_rate * min(1, done / WARM_UP + 0.05) * (1 + math.cos(math.pi * done)) / 2


@dataclass(frozen=True)
class Progress:
    step: int
    seconds: float
    share_done: float
    loss: float
    scores: dict[str, float] = field(default_factory=dict)  # filled after a validation


def training_device(device: Device) -> torch.device:
    """`auto` is CUDA if there is one. Under torchrun each process has its own GPU."""
    if device == Device.AUTO:
        device = Device.CUDA if is_available(Device.CUDA) else Device.CPU
    require(device)
    return torch.device(f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if device == Device.CUDA else device.value)


def process_rank() -> int:
    """0, except in torchrun's further processes, which neither print nor write."""
    return int(os.environ.get("RANK", 0))


def train(
    task: Task, schedule: Schedule, checkpoint: Path, device: torch.device, report: Callable[[Progress], None]
) -> nn.Module:
    """Run or resume `task`, and return the running average of its network's weights, in evaluation mode."""
    task.to(device).train()
    average = copy.deepcopy(task.network).eval().requires_grad_(False)
    groups = [{"params": parameters, "scale": scale} for parameters, scale in task.parameter_groups()]
    on_gpu = device.type == "cuda"
    optimiser = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=on_gpu, capturable=on_gpu)
    state = RunState(nn.ModuleDict({"task": task, "average": average}), optimiser, f"{task.recipe}; {schedule.seed}")
    if checkpoint.exists():
        state.restore(checkpoint)
    leads = process_rank() == 0

    with _shared_between_processes(task, device) as model:
        started, saved, reported = time.monotonic() - state.seconds, state.seconds, state.seconds
        done = schedule.share_done(state.step, state.seconds)
        losses: list[Tensor] = []
        step = Step(task, model, average, optimiser, device)
        while done < 1:
            losses.append(step(state.step, schedule.rate(done), schedule.seed, process_rank()))
            state.step += 1

            state.seconds = _leaders_value(time.monotonic() - started, device)
            before, done = done, schedule.share_done(state.step, state.seconds)
            validating = int(done * schedule.validations) > int(before * schedule.validations)
            if validating or state.seconds > reported + 1:  # reading the loss waits for the GPU, so it is done rarely
                mean_loss, losses, reported = float(torch.stack(losses).mean()), [], state.seconds
                if not math.isfinite(mean_loss):
                    raise PhotofixError(f"training diverged at step {state.step}", "lower --learning-rate")
                if leads and (validating or state.seconds > saved + CHECKPOINT_SECONDS):
                    state.save(checkpoint)
                    saved = state.seconds
                if leads:
                    with torch.no_grad():
                        scores = task.validate(average) if validating else {}
                    report(Progress(state.step, state.seconds, done, mean_loss, scores))
    return average


def _leaders_value(value: float, device: torch.device) -> float:
    """The first process's clock, so that all agree on the learning rate and on the last step."""
    if not distributed.is_initialized():
        return value
    shared = torch.tensor(value, device=device)
    distributed.broadcast(shared, 0)
    return float(shared)


@contextmanager
def _shared_between_processes(task: Task, device: torch.device) -> Iterator[Any]:
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if not distributed.is_torchelastic_launched():
        yield task
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        warnings.filterwarnings("ignore", "Grad strides do not match")  # those of 1 x 1 kernels, which mean nothing
        yield DistributedDataParallel(task)
    finally:
        distributed.destroy_process_group()
