"""The `trisim similarity` command, which finds similar workers, tasks and answers."""

import re
from pathlib import Path
from typing import Any

import click

from trisim.cli import options
from trisim.cli.options import say
from trisim.core.outputs import check_outputs

EXAMPLE = "trisim similarity examples/answers.csv --gold examples/gold.csv --out similarity"
CHECKPOINT = ".checkpoint.npz"


def source_name(files: tuple[str, ...]) -> str:
    """Name the input files for a report: the first three, then "..." if there are more."""
    names = [Path(file).name for file in files if file != "-"]
    return ", ".join(names[:3] + ["..."] * (len(names) > 3))


def _size(text: str) -> int:
    """Convert a size to bytes. A bare number is refused, as Slurm reads it as megabytes."""
    found = re.fullmatch(r"(\d*\.?\d+) *([KMGT])(I?B)?", text.strip().upper())
    if not found or not float(found[1]):
        raise ValueError(f"give a size and a unit, such as 8G, not {text!r}.")
    return int(float(found[1]) * 1024 ** " KMGT".index(found[2]))


@click.command(
    epilog=options.example(EXAMPLE), short_help="Find similar workers, tasks and answers."
)
@click.option(
    "--out", required=True, type=options.LOCAL_PATH, metavar="DIR", help="The folder to write to."
)
@options.count_option(
    "--top",
    "Keep each object's K closest matches.  [default: all of up to 1,000, else 20]",
    metavar="K",
)
@options.combiners_option
@click.option(
    "--decay",
    type=float,
    metavar="C",
    help="The fraction of a similarity that is left after each step.  [default: 0.8]",
)
@options.iterations_option
@options.count_option("--max-iter", "Give up after N steps.  [default: 300]")
@options.count_option("--threads", "Use N threads.  [default: OMP_NUM_THREADS, or every core]")
@click.option(
    "--memory",
    type=_size,
    metavar="SIZE",
    help="The most that the fit may use, such as 8G or 500M.  [default: what is free]",
)
@options.gold_option
@options.answers_options
def similarity(files: tuple[str, ...], out: Path, top: int | None, **reading: Any) -> None:
    """Find look-alike workers, similar tasks and confused answers in FILE.

    Writes workers.parquet, tasks.parquet and answers.parquet (a, b, similarity, score), and
    report.html, which says what to review and shows the evidence.
    """
    solver = ("combiners", "decay", "iterations", "max_iter", "threads", "memory")
    rest = {name: reading.pop(name) for name in solver}
    if rest["iterations"] and rest["max_iter"]:
        raise click.UsageError("give --iterations or --max-iter, not both.")

    from trisim.io.ownership import check_own
    from trisim.report.similarity.report import (
        PAGE_FILE,
        TABLE_FILES,
        SimilarityReport,
        kept_per_object,
    )
    from trisim.similarity.estimators import TripletSimRank

    outputs = [out / name for name in (*TABLE_FILES.values(), PAGE_FILE)]
    check_outputs([*outputs, out / CHECKPOINT], [*files, reading["gold"]], suffixes=None)
    check_own(outputs)
    triplets = options.read_answers(files, **reading)
    for role in TABLE_FILES:  # refuse too large a table before the fit, not after it
        kept_per_object(role, len(triplets.ids(role)), top)

    model = TripletSimRank(checkpoint=out / CHECKPOINT, **options.given(**rest))
    model.fit(triplets)
    report = SimilarityReport(model, triplets, top=top, source=source_name(files))
    report.save(out)
    say(report.outcome)
    say(f"Wrote {out / PAGE_FILE}. {report.coverage}")
