"""Time photofix beside darktable-cli, RawTherapee and ImageMagick, and print Markdown.

On Linux, from the checkout, with the `test` extra installed: python -m benchmarks.speed
"""

import argparse
import compileall
from pathlib import Path

import photofix
from benchmarks.speed.cases import CASES, FORMATS, Bench
from photofix.cores import available_cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument(
        "--cases", nargs="+", choices=CASES, default=[name for name in CASES if name != "gpu"], help="what to measure"
    )
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=Bench.formats, help="for enhance")
    parser.add_argument("--sizes", nargs="+", type=float, default=Bench.sizes, help="megapixels, for enhance")
    parser.add_argument(
        "--batch-size", type=int, default=Bench.batch_size, help="photos in batch; many and gpu take multiples"
    )
    parser.add_argument("--budget", type=float, default=Bench.budget, help="seconds to spend repeating each command")
    parser.add_argument("--folder", type=Path, default=Path("build/benchmark"), help="keeps the inputs, about 2 GB")
    options = parser.parse_args()
    bench = Bench(options.folder.resolve(), options.formats, options.sizes, options.batch_size, options.budget)

    compileall.compile_dir(Path(photofix.__file__).parent, quiet=1)  # as pip does for any but an editable install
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
