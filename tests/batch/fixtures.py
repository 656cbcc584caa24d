import json
import os
from contextlib import nullcontext
from typing import NamedTuple

import pytest

from photofix.batch.crew import Crew
from photofix.batch.pool import Pool
from photofix.cli.entry import run


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def states(self):
        """By input: the reason of a skip, else the status."""
        return {line["input"]: line["reason"] or line["status"] for line in self.lines}


@pytest.fixture
def photofix(capsys, monkeypatch, tmp_path):
    """Runs a command line in `tmp_path` and in this process, where the networks are loaded already."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Crew, "_pool", lambda crew, count: nullcontext(Pool(None, crew.runtime)))

    def command(*arguments):
        return Ran(run([os.fspath(argument) for argument in arguments]), *capsys.readouterr())

    return command
