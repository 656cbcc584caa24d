"""Draw the README's picture: the sample photos above, and below them what the shipped weights make of them.

python examples/before_after.py docs/before-after.jpg
"""

import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import photofix

PHOTOS = Path(__file__).parent / "photos"
NAMES = ("dark", "bright", "cast", "dark-and-blue")
HEIGHT, GAP = 300, 6


def labelled(image: Image.Image, label: str) -> Image.Image:
    tile = image.resize((round(image.width * HEIGHT / image.height), HEIGHT), Image.Resampling.LANCZOS)
    draw, font = ImageDraw.Draw(tile), ImageFont.load_default(18)
    draw.rectangle((0, HEIGHT - 28, draw.textlength(label, font) + 16, HEIGHT), "black")
    draw.text((8, HEIGHT - 14), label, "white", font, anchor="lm")
    return tile


def main(target: Path) -> None:
    photos = [Image.open(PHOTOS / f"{name}.jpg") for name in NAMES]
    columns = [(labelled(photo, "before"), labelled(photofix.enhance_image(photo), "after")) for photo in photos]
    sheet = Image.new("RGB", (sum(before.width + GAP for before, _ in columns) - GAP, 2 * HEIGHT + GAP), "white")
    left = 0
    for before, after in columns:
        sheet.paste(before, (left, 0))
        sheet.paste(after, (left, HEIGHT + GAP))
        left += before.width + GAP
    sheet.save(target, quality=88)
    print(target)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "before-after.jpg"))
