"""List JPEGs by how strong a colour cast they have. Writes nothing.

python examples/find_casts.py [FOLDER]
"""

import sys
from pathlib import Path

import photofix

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "photos"

balances = {}
for photo in folder.glob("*.[jJ][pP][gG]"):
    try:
        balances[photo.name] = photofix.estimate_illuminant(photo)
    except photofix.PhotofixError as error:
        print(error, file=sys.stderr)

for name, balance in sorted(balances.items(), key=lambda pair: min(pair[1].illuminant) / max(pair[1].illuminant)):
    light = balance.temperature
    print(f"{name}: no cast" if balance.is_identity else f"{name}: {light.kelvin:.0f} K, tint {light.tint:+.0f}")
