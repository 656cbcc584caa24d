"""C4 (Yu, Chen, Wang, Qian, Zhang and Jia, AAAI 2020): three FC4 stages, whose estimates multiply."""

from photofix.networks.fc4 import Estimator, FC4Config


class C4(Estimator):
    """Each stage has its own weights and sees the picture divided by the product so far. Gradients pass through."""

    def __init__(self, config: FC4Config) -> None:
        super().__init__(config, stages=3)
