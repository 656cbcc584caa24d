"""How many cores there are to work on."""

import os


def available_cores() -> int:
    """The cores that this process may use, which on a cluster node can be far fewer than the machine has."""
    return os.process_cpu_count() or 1
