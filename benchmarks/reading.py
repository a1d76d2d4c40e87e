"""How fast and how well files are read: `python benchmarks/reading.py speed|decoding`.

speed times `read_triplets` on a million simulated answers, beside `pandas.read_csv` reading text.
Times are CPU seconds, the least of three alternating runs. The target is a ratio of 2 or less.

decoding counts the small files in older encodings that are read right, beside chardet with its
defaults. They are simulated from real translations: the gettext catalogues in /usr/share/locale.
Half have 30 answers with three short labels, and half have ten sentences.
"""

import csv
import gettext
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import chardet
import numpy as np
import pandas as pd

from trisim.io.source import detect
from trisim.io.triplets import read_triplets

ROWS, RUNS = 1_000_000, 3
GROUPS = {
    "Western": ("cp1252", "de fr es pt_BR sv it"),
    "Cyrillic": ("cp1251", "ru uk bg"),
    "Greek": ("cp1253", "el"),
    "Simplified Chinese": ("gbk", "zh_CN"),
    "Traditional Chinese": ("cp950", "zh_TW"),
    "Japanese": ("cp932", "ja"),
    "Japanese, EUC": ("euc-jp", "ja"),
    "Korean": ("cp949", "ko"),
    "Central European": ("cp1250", "pl cs hu"),
    "Turkish": ("cp1254", "tr"),
}


def files() -> dict[str, tuple[pd.DataFrame, dict]]:
    """Each kind of file: its rows, and how they are saved."""
    random = np.random.default_rng(0)

    def draw(pattern: str, different: int) -> np.ndarray:
        return np.array([pattern.format(i) for i in range(different)])[
            random.integers(different, size=ROWS)
        ]

    crowd = pd.DataFrame(
        {
            "worker": draw("w{}", 2000),
            "task": draw("img{}.jpg", 100_000),
            "answer": draw("label{}", 7),
        }
    )
    ratings = pd.DataFrame(
        {
            "userId": draw("{}", 6000),
            "movieId": draw("{}", 4000),
            "rating": random.integers(1, 11, ROWS) / 2,
            "timestamp": random.integers(9e8, 16e8, ROWS),
        }
    )
    cased = crowd["answer"].mask(random.random(ROWS) < 0.1, " " + crowd["answer"].str.upper())
    return {
        "crowd labels": (crowd, {}),
        "ratings with timestamps": (ratings, {}),
        "every cell quoted, CRLF": (crowd, {"quoting": csv.QUOTE_ALL, "lineterminator": "\r\n"}),
        "mixed case, Japanese ids": (crowd.assign(answer=cased, task=draw("画像{}", 100_000)), {}),
        "short ids, many repeats": (
            pd.DataFrame(
                {"worker": draw("{}", 1000), "task": draw("{}", 1000), "answer": draw("{}", 2)}
            ),
            {},
        ),
        "a million different tasks": (crowd.assign(task=[f"t{i}" for i in range(ROWS)]), {}),
        "separated by spaces": (ratings, {"sep": " "}),
        "Windows-1252": (crowd.assign(answer=draw("café {}", 7)), {"encoding": "cp1252"}),
        "lists of labels": (crowd.assign(answer=draw('["oak", "elm{}"]', 50)), {}),
        "Mechanical Turk": (
            crowd.set_axis(["WorkerId", "Input.url", "Answer.label"], axis=1).assign(
                HITId="H" + crowd["task"], AssignmentStatus="Approved", **{"Input.set": "pets"}
            ),
            {},
        ),
        "wide, ten raters": (
            pd.DataFrame(draw("label{}", 7).reshape(-1, 10)).add_prefix("rater"),
            {},
        ),
    }


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def compare(name: str, *jobs: Callable[[], object]) -> None:
    theirs, ours = np.min([[seconds(job) for job in jobs] for _ in range(RUNS)], axis=0)
    print(f"{name:<28}{theirs:>8.2f}{ours:>8.2f}{ours / theirs:>7.2f}")


def speed() -> None:
    warnings.simplefilter("ignore")
    print(f"{'file':<28}{'pandas':>8}{'trisim':>8}{'ratio':>7}")
    with TemporaryDirectory() as folder:
        path = Path(folder, "answers.csv")
        for name, (rows, options) in files().items():
            rows.to_csv(path, index=False, **options)
            told = {name: options[name] for name in ("sep", "encoding") if name in options}
            jobs = partial(pd.read_csv, path, dtype=str, **told), partial(read_triplets, path)
            compare(name, *jobs)
        # The last file is the wide sheet, which pandas leaves as a tenth as many rows.
        compare("the same, with pandas' melt", lambda: jobs[0]().melt(ignore_index=False), jobs[1])


def phrases(language: str, encoding: str) -> list[str]:
    found = set()
    for path in sorted(Path("/usr/share/locale", language).glob("LC_MESSAGES/*.mo")):
        try:
            with path.open("rb") as file:
                found |= set(gettext.GNUTranslations(file)._catalog.values())
        except (UnicodeError, IndexError, ValueError):
            continue
    plain = (text.strip() for text in found if not set(text) & set('%\n\t",_<-/'))
    return sorted(t for t in plain if t and t.encode(encoding, "replace").decode(encoding) == t)


def translated_files(encoding: str, languages: str, size: int, seed: int) -> list[str]:
    draw, made = Random(seed), []
    for language in languages.split():
        pool = phrases(language, encoding)
        labels = [text for text in pool if len(text.encode(encoding)) <= 12]
        sentences = [text for text in pool if len(text.encode(encoding)) > 30]
        wanted = len(made) + 2 * (size // len(languages.split()))
        while len(made) < wanted:
            if len(made) % 2:
                rows = ["id,text", *(f"{n},{draw.choice(sentences)}" for n in range(10))]
            else:
                three = draw.sample(labels, 3)
                rows = [f"w{n % 3},t{n // 3},{draw.choice(three)}" for n in range(30)]
                rows = ["worker,task,answer", *rows]
            if not (text := "\r\n".join(rows)).isascii():
                made.append(text)
    return made


def decoding(size: int = 30, seed: int = 2) -> None:
    detectors = {"trisim": detect, "chardet": lambda data: chardet.detect(data)["encoding"]}
    right = [
        {"script": script, "kind": "sentences" if number % 2 else "answers"}
        | {
            name: data.decode(detector(data) or "ascii", "replace") == text
            for name, detector in detectors.items()
        }
        for script, (encoding, languages) in GROUPS.items()
        for number, text in enumerate(translated_files(encoding, languages, size, seed))
        for data in [text.encode(encoding)]
    ]
    counts = pd.DataFrame(right).groupby(["script", "kind"], sort=False).sum().unstack()
    print(f"Read right, of {size} each:\n{counts}\n\nOf all {len(right)}:")
    print(counts.sum().groupby(level=0).sum().to_string())


if __name__ == "__main__":
    jobs = {"speed": speed, "decoding": decoding}
    jobs.get("".join(sys.argv[1:]), partial(sys.exit, __doc__))()
