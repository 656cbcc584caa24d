"""Decide small, render large: Photo --decide--> Correction --render--> Photo."""

from photofix.pipeline.correction import Correction
from photofix.pipeline.decide import decide
from photofix.pipeline.fix import Result, decide_file, fix_file
from photofix.pipeline.render import render
from photofix.pipeline.series import blend, steady

__all__ = ["Correction", "Result", "blend", "decide", "decide_file", "fix_file", "render", "steady"]
