"""One step of training: the loss of a batch, the optimiser's move, and the running average of the weights."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from photofix.networks.replay import Replayed
from photofix.training.task import Task

AVERAGE_DECAY = 0.998


class Step:
    """`model` is `task`, or its wrapper for several processes. The optimiser's groups each have a `scale`."""

    def __init__(
        self, task: Task, model: nn.Module, average: nn.Module, optimiser: Optimizer, device: torch.device
    ) -> None:
        self.model, self.optimiser, self.device = model, optimiser, device
        self.trained = [value for value in task.parameters() if value.requires_grad]
        self.averaged, self.learned = (
            [value.detach() for value in (*each.parameters(), *each.buffers()) if value.is_floating_point()]
            for each in (average, task.network)
        )
        # What changes from step to step is held in tensors, where a replay finds it.
        on_gpu = device.type == "cuda"
        for group in optimiser.param_groups:
            group["lr"] = torch.zeros((), device=device if on_gpu else "cpu")
        self.number, self.pull = 0, torch.zeros((), device=device)
        # Otherwise no cycle of references: a wrapper for several processes that lives until the exit can abort it.
        self._replay = Replayed(self._learn) if on_gpu and task.repeats_itself and model is task else None

    def __call__(self, number: int, rate: float, seed: int, rank: int) -> Tensor:
        """The loss. A step's randomness depends on nothing before it, so a resumed run repeats an unbroken one."""
        torch.manual_seed(int(np.random.SeedSequence([seed, number, rank]).generate_state(1)[0]))
        self.number = number
        for group in self.optimiser.param_groups:
            group["lr"].fill_(rate * group["scale"])
        self.pull.fill_(max(1 - AVERAGE_DECAY, 9 / (number + 10)))
        return (self._replay or self._learn)().clone()

    def _learn(self) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.device.type == "cuda", cache_enabled=False):
            loss = self.model(self.number)
        self.optimiser.zero_grad()
        loss.backward(inputs=self.trained)  # BRE's curves want gradients too, but have had theirs
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimiser.step()
        moves = torch._foreach_sub(self.learned, self.averaged)
        torch._foreach_mul_(moves, self.pull)
        torch._foreach_add_(self.averaged, moves)
        return loss.detach()
