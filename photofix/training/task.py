"""What the training loop needs to know of a thing to be learned."""

from torch import Tensor, nn


class Task(nn.Module):
    """What is learned. Parameters and buffers are checkpointed, so keep data in plain attributes."""

    network: nn.Module
    recipe: str  # the data and settings in words: a checkpoint resumes only the same recipe
    repeats_itself = False  # every step runs the same operations, whatever its number, so a GPU can replay them

    def forward(self, step: int) -> Tensor:
        """Draw a batch with torch's global generator, which is seeded for each step and process, and give its loss.

        On a GPU this runs under bfloat16 autocast.
        """
        raise NotImplementedError

    def validate(self, network: nn.Module) -> dict[str, float]:
        """Scores of `network`, which is in evaluation mode, on held-out data."""
        raise NotImplementedError

    def parameter_groups(self) -> list[tuple[list[nn.Parameter], float]]:
        """Parameters, each group with its multiple of the learning rate."""
        return [([parameter for parameter in self.parameters() if parameter.requires_grad], 1.0)]
