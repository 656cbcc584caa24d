"""Time photofix beside darktable-cli, RawTherapee and ImageMagick, and print Markdown.

On Linux, from the checkout, with the `test` extra installed: python -m benchmarks.speed
"""

import argparse
from pathlib import Path

from benchmarks.speed.cases import CASES, FORMATS, Bench
from photofix.settings import available_cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), help="what to measure")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS), help="for enhance")
    parser.add_argument("--sizes", nargs="+", type=float, default=[1, 12, 24, 96], help="megapixels, for enhance")
    parser.add_argument("--batch-size", type=int, default=100, help="photos in batch; many takes 10 and 100 times that")
    parser.add_argument("--budget", type=float, default=3, help="seconds to spend repeating each command")
    parser.add_argument("--folder", type=Path, default=Path("build/benchmark"), help="keeps the inputs, about 2 GB")
    options = parser.parse_args()
    bench = Bench(options.folder.resolve(), options.formats, options.sizes, options.batch_size, options.budget)

    print(f"Median wall time and peak memory of whole processes, on {available_cores()} cores.")
    for name in options.cases:
        rows = CASES[name](bench)
        header = next(rows)
        print(f"\n## {name}\n\n{CASES[name].__doc__}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}")
        for row in rows:
            print(f"| {' | '.join(row)} |", flush=True)
    bench.clear()


if __name__ == "__main__":
    main()
