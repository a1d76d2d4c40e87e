"""Duplicates found, works hidden and time taken. docs/duplicates.md has the results.

    python benchmarks/duplicates.py sets FOLDER [--peer] [--columns NAME...]
    python benchmarks/duplicates.py scale [SIZE]...
    python benchmarks/duplicates.py ris

FOLDER holds NAME.csv.gz, and NAME-works.csv.gz with each record's `ID` and `work`. `--peer` runs
bib-dedupe in place of trisim, so it can be run in an environment that has only that.
"""

import argparse
import gc
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import numpy as np
import pandas as pd


def ours(records: pd.DataFrame) -> np.ndarray:
    from trisim.data.corpus import Corpus
    from trisim.data.duplicates import find_duplicates

    return find_duplicates(Corpus.from_frame(records))


def peer(records: pd.DataFrame) -> np.ndarray:
    from bib_dedupe.bib_dedupe import block, cluster, match, prep

    groups = cluster(match(block(prep(records, cpu=1), cpu=1), cpu=1))
    leaders = {id: group[0] for group in groups for id in group}
    return np.array([leaders.get(id, id) for id in records["ID"]])


def identical(records: pd.DataFrame) -> np.ndarray:
    return records.groupby(list(records.columns.drop("ID")), dropna=False).ngroup().to_numpy()


def report(name: str, find, records: pd.DataFrame, works) -> None:
    start = time.process_time()
    groups = find(records)
    seconds = time.process_time() - start
    parts = len(set(zip(groups, works, strict=True)))
    print(
        f"{name}: {len(records):,} records, {len(records) - len(set(works)):,} duplicates, "
        f"{len(records) - parts:,} found, {parts - len(set(groups)):,} hidden, {seconds:.2f} CPU s"
    )


def report_likely(records: pd.DataFrame, works: np.ndarray) -> None:
    from trisim.data.corpus import Corpus
    from trisim.data.duplicates import likely_duplicates

    shown = np.unique(ours(records))
    pairs = shown[np.array(likely_duplicates(Corpus.from_frame(records.iloc[shown])), int)]
    right = sum(works[a] == works[b] for a, b in pairs)
    print(f"  likely: {len(pairs):,} listed, {right:,} of them duplicates")


def ris() -> None:
    """Time the reading of simulated records as RIS, as the least of five alternating runs."""
    import rispy

    import trisim

    lines = "TY  - JOUR\nTI  - {title}\nAB  - {abstract}\nJO  - {journal}\nPY  - {year}\n"
    lines += "AU  - {author}\n" * 4 + "KW  - {journal}\n" * 6 + "SP  - {pages}\nER  - \n\n"
    with TemporaryDirectory() as folder:
        path = Path(folder, "records.ris")
        path.write_text("".join(map(lines.format_map, simulated(20_000)[0].to_dict("records"))))
        readers = [partial(read, path) for read in (rispy.load, trisim.read_corpus)]
        runs = [
            [timeit(read, gc.enable, time.process_time, 1) for read in readers] for _ in range(5)
        ]
    print("20,000 records: rispy {:.2f}, trisim {:.2f} CPU s".format(*np.min(runs, axis=0)))


def simulated(size: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A fifth are second copies. Many titles begin alike, and one in fifty is "Editorial"."""
    rng = np.random.default_rng(0)
    distinct = size * 4 // 5
    vocabulary = np.array(["".join(w) for w in rng.choice([*"aeioubdglmnprst"], (50_000, 7))], "O")

    def texts(length: int) -> pd.Series:
        return pd.Series(map(" ".join, rng.choice(vocabulary, (distinct, length))))

    titles, page = texts(8), pd.Series(rng.integers(1, 2000, distinct))
    titles[::10] = "A randomised controlled trial of the effect of " + titles[::10]
    titles[::50] = "Editorial"
    table = pd.DataFrame(
        {
            "title": titles,
            "abstract": texts(100),
            "author": texts(4),
            "journal": texts(2),
            "year": rng.integers(1990, 2025, distinct),
            "volume": rng.integers(1, 99, distinct),
            "pages": page.astype(str) + "-" + (page + 9).astype(str),
            "doi": [f"10.5555/{n}" for n in range(distinct)],
        }
    )
    again = table.sample(size - distinct, random_state=0)
    records = pd.concat([table, again.assign(title=again["title"].str.upper() + ".", doi="")])
    return records.assign(ID=range(size)), records.index.to_numpy()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("job", choices=["sets", "scale", "ris"])
    parser.add_argument("inputs", nargs="*")
    parser.add_argument("--peer", action="store_true")
    parser.add_argument("--columns", nargs="+", help="use only these, as a sparse export would")
    arguments = parser.parse_args()
    find = peer if arguments.peer else ours
    __import__("bib_dedupe.bib_dedupe" if arguments.peer else "trisim.data.duplicates")  # untimed
    if arguments.job == "ris":
        ris()
    elif arguments.job == "scale":
        for size in map(int, arguments.inputs or [5_000, 50_000, 500_000]):
            report("simulated", find, *simulated(size))
    else:
        for path in sorted(Path(arguments.inputs[0]).glob("*-works.csv.gz")):
            name = path.name.removesuffix("-works.csv.gz")
            records = pd.read_csv(path.with_name(f"{name}.csv.gz"), dtype=str)
            records = records.filter(["ID", *arguments.columns]) if arguments.columns else records
            works = pd.read_csv(path, index_col="ID")["work"][records["ID"]]
            report(name, find, records, works)
            report("  identical rows", identical, records, works)
            if not arguments.peer:
                report_likely(records, works.to_numpy())
