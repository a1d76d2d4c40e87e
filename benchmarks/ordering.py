"""Screening: how well trisim ranks beside ASReview 3, how soon it stops, and how fast it is.

    python benchmarks/ordering.py PART... [--reviews FOLDER] [--peer PYTHON_WITH_ASREVIEW]

docs/data.md describes the folder of reviews. ASReview's orders and the runs that the stop is judged
on take some minutes, and are kept in benchmarks/.data/screening. Times are always taken afresh.
"""

import argparse
from inspect import signature
from pathlib import Path

from screening import ranking, scale, stop, tune

PARTS = {
    "precision": ranking.precision_with_keywords,
    "reviews": ranking.on_reviews,
    "keyword": ranking.with_a_useless_keyword,
    "question": ranking.from_the_question,
    "scores": ranking.with_scores,
    "japanese": ranking.japanese,
    "time": ranking.time_for_a_label,
    "stop": stop.report,
    "scale": scale.report,
    "tune": tune.report,
}

if __name__ == "__main__":
    listing = "\n".join(f"{name:10} {part.__doc__.splitlines()[0]}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", choices=PARTS, nargs="+", metavar="PART")
    parser.add_argument("--reviews", type=Path, help="a folder of reviews")
    parser.add_argument("--peer", help="a Python that has ASReview 3 installed")
    parser.add_argument("--documents", type=int, default=500_000, help="for scale")
    parser.add_argument("--settings", nargs="*", default=tune.SETTINGS, help="for tune")
    args = vars(parser.parse_args())
    for part in args["parts"]:
        needed = {name: args[name] for name in signature(PARTS[part]).parameters}
        if missing := [name for name, value in needed.items() if value is None]:
            parser.error(f"{part} needs --{missing[0]}")
        PARTS[part](**needed)
