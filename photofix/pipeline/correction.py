"""Everything that was decided about a photo, as one small value that fits the same photo at any size."""

import base64
import json
from dataclasses import dataclass

import numpy as np

from photofix.errors import PhotofixError
from photofix.pipeline.balance import Balance
from photofix.pipeline.levels import Levels
from photofix.pipeline.tone import KNOTS, PLACES, ToneGrid

FORMAT_VERSION = 1
_TONE_NUMBERS = ("highlight_luma", "white", "white_drop")


@dataclass(frozen=True, eq=False)
class Correction:
    """Applied in this order: `levels` (which move only in a time-lapse), `balance`, `stops`, `tone`."""

    balance: Balance
    tone: ToneGrid | None = None  # None leaves the exposure alone
    levels: Levels | None = None
    stops: float = 0.0  # RAW only: added to the exposure that the file asks for

    @property
    def illuminant(self) -> tuple[float, float, float]:
        """A unit vector: camera RGB for a RAW file, else linear sRGB."""
        return self.balance.illuminant

    def scaled(self, strength: float) -> Correction:
        """Less or more of the same: 0 changes nothing, 1 is this correction."""
        tone = self.tone.scaled(strength) if self.tone and strength else None
        levels = self.levels and self.levels.scaled(strength)
        return Correction(self.balance.scaled(strength), tone, levels, self.stops * strength)

    def to_json(self) -> str:
        stored: dict = {"version": FORMAT_VERSION, "balance": self.balance.to_dict(), "stops": self.stops}
        if self.tone:
            fields = base64.b64encode(self.tone.fields.astype("<f2").tobytes()).decode()
            numbers = {name: getattr(self.tone, name) for name in _TONE_NUMBERS}
            stored["tone"] = {"fields": fields, "mix": self.tone.mix.tolist(), **numbers}
        if self.levels:
            stored["levels"] = {"measured": self.levels.measured.tolist(), "shift": self.levels.shift.tolist()}
        return json.dumps(stored)

    @classmethod
    def from_json(cls, text: str | bytes) -> Correction:
        try:
            stored = json.loads(text)
            if stored["version"] > FORMAT_VERSION:
                raise PhotofixError("this correction was saved by a later photofix", "upgrade photofix")
            tone, levels = stored.get("tone"), stored.get("levels")
            if tone:
                fields = np.frombuffer(base64.b64decode(tone["fields"]), "<f2").reshape(4, KNOTS, PLACES, PLACES)
                tone = ToneGrid(fields, np.reshape(tone["mix"], (3, 3)), *(float(tone[name]) for name in _TONE_NUMBERS))
            if levels:
                levels = Levels(np.array(levels["measured"]), np.array(levels["shift"]))
            return cls(Balance.from_dict(stored["balance"]), tone, levels, float(stored["stops"]))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise PhotofixError("not a saved correction", "give the text of Correction.to_json()") from error
