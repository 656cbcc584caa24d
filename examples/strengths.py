"""Write one photo at several strengths into the current folder, running the networks once.

python examples/strengths.py [PHOTO]
"""

import sys
from pathlib import Path

import photofix

photo = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "photos" / "dark.jpg"

full = photofix.enhance_file(photo, f"{photo.stem}_100.jpg")
print(f"{full.output}: change {full.change:.1f}")
for percent in (33, 66):
    result = photofix.enhance_file(
        photo, f"{photo.stem}_{percent}.jpg", correction=full.correction.scaled(percent / 100)
    )
    print(f"{result.output}: change {result.change:.1f}")
