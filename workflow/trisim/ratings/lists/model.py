"""Fit, use, save and load a model of top-N lists, in terms of the user's own ids."""

import json
from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from trisim.core.arrays import UNKNOWN, Codes, Doubles, Flags
from trisim.core.atomic import atomic_path
from trisim.core.errors import InputError, check_whole, parameter, parameters
from trisim.core.outputs import local_path
from trisim.core.resources import one_blas_thread, require_memory
from trisim.core.wording import count
from trisim.data.cells import as_text
from trisim.data.notes import Notes
from trisim.data.table import TableLike
from trisim.data.triplets import Triplets, as_triplets
from trisim.ratings.lists import ranker
from trisim.ratings.lists.catalogue import Tables
from trisim.ratings.lists.log import Log, wanted
from trisim.ratings.methods import DEFAULT_RECOMMENDER, RECOMMENDERS
from trisim.ratings.metrics import check_enough, ndcg, recall, with_leads
from trisim.ratings.query import with_ratings

# Every later release must open a saved model. A change to what a table means needs a new VERSION,
# and a conversion in `_load`.
FORMAT, VERSION = "trisim recommender", 1
BYTES_A_ROW = 150  # the memory that a row of the lists takes while they are made and written
_EVENTS = "worker", "task", "rating", "time"
_Ids = tuple[pd.Index, pd.Index]  # the workers' ids and the tasks'


class ListModel:
    """All that `Recommender` does. The command uses it, to avoid importing scikit-learn."""

    def __init__(
        self, method: str = DEFAULT_RECOMMENDER, *, liked: float | None = None, seed: int = 0
    ) -> None:
        self.method, self.liked, self.seed = method, liked, seed

    def fit(self, X: TableLike, y: ArrayLike | None = None) -> Self:
        """Learn from `Triplets`, a sparse matrix, or a table. `y` may hold the ratings."""
        log, liked, ids, notes = self._read(with_ratings(X, y))
        return self._keep(ranker.fit(log, liked, self.method, self.seed), log, liked, ids, notes)

    def recommend(
        self,
        top: int = 10,
        workers: Iterable[Any] | None = None,
        ratings: TableLike = None,
        *,
        only: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
        repeat: bool = False,
    ) -> pd.DataFrame:
        """List each worker's `top` tasks: `worker`, `rank`, `task`, `score` and `because`.

        `because` is the worker's own task that contributed most. `workers` or new `ratings` select
        the workers, who may be newcomers. Anyone without ratings gets the `basis` "popular". `only`
        and `exclude` are lists of tasks. `repeat` allows tasks already chosen.
        """
        self._check_fitted()
        check_whole("top", top, 1)
        top, everyone = min(top, len(self._tasks)), workers is None and ratings is None
        ids, own, log = self._ids[0], np.arange(len(self._workers)), self._log
        new, allowed = np.zeros(len(ids), bool), self._allowed(only, exclude)
        if not everyone:
            ids, own, log, new = self._asked(workers, ratings)
        work = f"Listing {count(top, 'task')} for {count(len(ids), 'worker')}"
        require_memory(len(ids) * top * BYTES_A_ROW, None, work, f"Lower {parameter('top')}.")

        tasks, scores, reasons = ranker.top(self._tables, log, own, new, top, allowed, repeat)
        personal, order = np.diff(log.starts) > 0, self._tables["order"]
        popular = (order if allowed is None else order[allowed[order]])[:top]
        tasks[~personal, : len(popular)] = popular
        scores[~personal, : len(popular)] = self._tables["likes"][popular] / len(self._workers)
        cells = row, rank = np.nonzero(tasks != UNKNOWN)
        table = {"worker": ids[row], "rank": rank + 1, "task": self._ids[1][tasks[cells]]}
        table["score"] = scores[cells].astype(np.float64)
        if not everyone:
            table["basis"] = np.where(personal, "ratings", "popular")[row]
        names = self._ids[1].astype("Int64") if self._ids[1].dtype.kind in "iu" else self._ids[1]
        return pd.DataFrame({**table, "because": names.array.take(reasons[cells], allow_fill=True)})

    def similar(
        self,
        top: int = 10,
        *,
        only: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
    ) -> pd.DataFrame:
        """List each task's `top` most similar tasks, at most 100.

        Columns: `task`, `rank`, `similar`, `score` (weighted cosine between two tasks' workers).
        """
        self._check_fitted()
        check_whole("top", top, 1)
        pairs, allowed = self._tables["cosine"].tocoo(), self._allowed(only, exclude)
        order = np.lexsort([pairs.row, -pairs.data, pairs.col])
        order = order if allowed is None else order[allowed[pairs.row[order]]]
        rank = np.arange(len(order)) - np.searchsorted(pairs.col[order], pairs.col[order])
        best, ids = order[rank < top], self._ids[1]
        table = {"task": ids[pairs.col[best]], "rank": rank[rank < top] + 1}
        scores = np.minimum(pairs.data[best], 1, dtype=np.float64)
        return pd.DataFrame({**table, "similar": ids[pairs.row[best]], "score": scores})

    def evaluate(self, X: TableLike, top: int = 10, *, repeat: bool = False) -> pd.DataFrame:
        """Score this model and tuned baselines on a held-out fifth, without changing the model.

        The table has each `method`, its `ndcg` and `recall`, and the 95% interval of this model's
        lead in NDCG. `attrs["notes"]` describes the split and the baselines.
        """
        from trisim.ratings.lists.baselines import baselines

        check_whole("top", top, 1)
        log, liked, _, _ = self._read(X)
        top, (kept, held) = min(top, log.shape[1]), log.hold_out(self.seed, repeat=repeat)
        workers, right = wanted(kept, held, liked, repeat)
        check_enough(len(workers), "workers like a held-out task")
        tables = ranker.fit(kept, liked, self.method, self.seed)
        asked = kept.of_workers(workers), workers, np.zeros(len(workers), bool)
        with one_blas_thread():
            others, notes = baselines(kept, workers, liked, top, repeat, self.seed)
        lists = {"trisim": ranker.top(tables, *asked, top, None, repeat)[0], **others}
        gains = {name: ndcg(found, right) for name, found in lists.items()}
        recalls = [recall(found, right) for found in lists.values()]
        scores = with_leads(gains, ndcg=[gain.mean() for gain in gains.values()], recall=recalls)
        split = "a random fifth" if log.time is None else "each worker's latest fifth"
        hits = f", and a rating of {liked:g} or more is a hit" if np.ptp(log.rating) else ""
        scores.attrs["notes"] = [f"The rows held out are {split}{hits}.", *notes]
        return scores

    def save(self, path: str | Path) -> None:
        """Write the model and its training rows to a file that later releases will open.

        Ids other than whole numbers become text.
        """
        self._check_fitted()
        ids = [(it if it.dtype.kind in "iu" else _texts(it)).tolist() for it in self._ids]
        given = None if self.liked is None else float(self.liked)
        header = {"settings": {"method": self.method, "liked": given, "seed": int(self.seed)}}
        facts = {"workers": ids[0], "tasks": ids[1], "liked": self.liked_, "notes": self.notes_}
        events = {f"log {n}": it for n in _EVENTS if (it := getattr(self._log, n)) is not None}
        _write(path, header | facts, self._tables | events)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model that `save` wrote."""
        header, tables = _load(path)
        workers, tasks = pd.Index(header["workers"]), pd.Index(header["tasks"])
        worker, task, rating, time = (tables.pop(f"log {name}", None) for name in _EVENTS)
        log = Log(worker, task, rating, time, (len(workers), len(tasks)))
        model = cls(**header["settings"])
        return model._keep(tables, log, header["liked"], (workers, tasks), header["notes"])

    def _check_fitted(self) -> None:
        """Do nothing. `Recommender` inherits the real check from `Estimator`."""

    def _keep(self, tables: Tables, log: Log, liked: float, ids: _Ids, notes: list[str]) -> Self:
        self._tables, self._log, self._ids = tables, log, ids
        self._limits = float(log.rating.min()), float(log.rating.max())
        # Ids are matched as text. Converting them once here keeps each later request quick.
        self._workers, self._tasks = map(_texts, self._ids)
        self.weights_ = pd.Series(tables["new slopes"], tables["new signals"].tolist(), float)
        self.liked_, self.n_workers_, self.notes_ = liked, len(ids[0]), notes
        return self

    def _read(self, X: TableLike) -> tuple[Log, float, _Ids, list[str]]:
        check_whole("seed", self.seed)
        RECOMMENDERS[self.method]
        triplets = as_triplets(X, ratings=True).compact()
        if not len(triplets):
            raise InputError("there are no ratings to learn from")
        log, liked, notes = Log.of(triplets), _threshold(triplets, self.liked), Notes()
        if log.has_bookkeeping_times():
            log = Log.of(replace(triplets, times=None))
            notes.add("ignored the times, which look like an import's or a release's", risky=True)
        elif (baskets := log.with_whole_baskets()) is not log:
            log = baskets
            notes.add("took rows in quick succession and a fixed order as one basket", risky=True)
        if "time" in triplets.reading.proposed and log.has_short_lived_tasks():
            notes.add(
                "each task was chosen only for a short while, so the lists favour recent ones (if "
                f"the times are those of an import, pass {parameters(time='')})",
                risky=True,
            )
        notes.warn()
        return log, liked, (triplets.workers, triplets.tasks), triplets.notes.texts + notes.texts

    def _allowed(self, only: Iterable[Any] | None, exclude: Iterable[Any] | None) -> Flags | None:
        given = {name: it for name, it in (("only", only), ("exclude", exclude)) if it is not None}
        if not given:
            return None
        allowed, notes = np.full(len(self._tasks), only is None), Notes()
        for name, tasks in given.items():
            codes = _find(self._tasks, _distinct(name, tasks))
            allowed[codes[codes != UNKNOWN]] = name == "only"
            template = f"{parameter(name)} names {{}} not in the fit"
            notes.add_count(template, int(np.sum(codes == UNKNOWN)), "task", risky=True)
        if not allowed.any():
            filters = " and ".join(map(parameter, given))
            raise InputError(f"no fitted task is left after {filters}. Check the ids.")
        notes.warn()
        return allowed

    def _asked(
        self, workers: Iterable[Any] | None, ratings: TableLike
    ) -> tuple[pd.Index, Codes, Log, Flags]:
        """Look up the workers for whom lists were requested.

        Return their ids, their codes in the fitted model, a log of their old and new events, and a
        mask of the workers who have new events.
        """
        given = None if ratings is None else as_triplets(ratings, ratings=True).compact()
        if given is not None and workers is None:
            workers = given.workers
        ids = _distinct("workers", workers, " A table goes in `ratings`.")
        own = _find(self._workers, ids)
        old, new = self._log.of_workers(own), np.zeros(len(ids), bool)
        if given is None or not len(given):
            return ids, own, old, new

        rows = _find(_texts(ids), given.workers)[given.worker]
        tasks = _find(self._tasks, given.tasks)[given.task]
        notes, unknown = Notes(), int(np.sum((tasks == UNKNOWN) & (rows != UNKNOWN)))
        notes.add_count("ignored {} of tasks not in the fit", unknown, "rating", risky=True)
        (low, high), values = self._limits, given.answers.to_numpy(np.float32)[given.answer]
        if not given.has_ratings:  # pairs without a rating are tasks that were liked
            values[:] = high
        elif values.min() < low or values.max() > high:
            notes.add(f"kept the new ratings within the fitted {low:g} to {high:g}", risky=True)
        repeats = 1 if given.repeats is None else given.repeats
        rows, tasks, values = (np.repeat(c, repeats) for c in (rows, tasks, values.clip(low, high)))
        times = np.full(len(rows), np.nan) if given.times is None else given.times
        if self._log.time is not None and np.fmax.reduce(times) < self._log.time.min() / 100:
            notes.add("the new times are in another unit, so took them as the latest", risky=True)
            times = times + self._log.time.max()
        notes.warn()
        usable = (rows != UNKNOWN) & (tasks != UNKNOWN)
        new[rows[usable]] = True
        return ids, own, old.extended(Log(rows, tasks, values, times, old.shape)[usable]), new


def _write(path: str | Path, header: dict[str, Any], tables: Tables) -> None:
    arrays, shapes = dict[str, Any](), {}
    for name, table in tables.items():
        if isinstance(table, csr_array):
            shapes[name] = [int(size) for size in table.shape]
            arrays[f"{name}/columns"] = table.indices.astype(np.min_scalar_type(table.shape[1]))
            arrays |= {f"{name}/starts": table.indptr, f"{name}/values": table.data}
        else:
            arrays[name] = table
    text = json.dumps({"format": FORMAT, "version": VERSION, "sparse": shapes, **header})
    with atomic_path(path) as partial, partial.open("wb") as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


def _load(path: str | Path) -> tuple[dict[str, Any], Tables]:
    try:
        with local_path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] > VERSION:
                raise InputError(f"{path} was saved by a later trisim. Upgrade trisim to open it.")
            tables: Tables = {name: archive[name] for name in archive if name != "header"}
        for name, shape in header["sparse"].items():
            columns, starts = (tables.pop(f"{name}/{part}") for part in ("columns", "starts"))
            parts = tables.pop(f"{name}/values"), columns.astype(np.int32), starts
            tables[name] = csr_array(parts, tuple(shape))
            tables[name].check_format()  # the compiled loops do not check their indices
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}.") from None
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError, NotImplementedError):
        problem = f"{path} is not a saved recommender, or is damaged"
        raise InputError(f"{problem}. Make one with `trisim recommend --save`.") from None
    return header, tables


def _threshold(triplets: Triplets, liked: float | None) -> float:
    """Return the lowest rating that counts as a like: `liked` if given, else a suitable default."""
    scale = triplets.answers.to_numpy(np.float64)
    values, counts = np.sort(scale), np.bincount(triplets.answer)[np.argsort(scale)]
    if liked is not None:
        if not isinstance(liked, Real) or not liked <= values[-1]:
            raise InputError(
                f"{parameter('liked')} must be a number that some rating reaches, not "
                f"{liked!r}. The highest is {values[-1]:g}."
            )
        return float(max(liked, values[0]))
    # Quantities that are mostly 1 are all purchases. They grow rarer as they grow larger, whereas
    # stars that are mostly 1 become common again at the top of the scale.
    larger = counts[values > 1]
    if counts[values == 1].sum() > counts.sum() / 2 and not np.any(larger[-1:] > larger[:1]):
        return 1.0
    if _are_pack_sizes(scale[triplets.answer], triplets.task):
        return float(values[values > 0][0])
    tenth = values[np.searchsorted(np.cumsum(counts), np.ceil(0.9 * (counts.sum() - 1)), "right")]
    usual = values[-1] - abs(values[-1]) / 5 * (1 + 1e-9)  # so that 0.8 * 3 is not above 2.4
    return float(values[values >= min(usual, max(tenth, values[:2].max()))][0])


def _are_pack_sizes(amounts: Doubles, tasks: Codes) -> bool:
    """Whether the amounts describe the task rather than a taste, as pack sizes and prices do."""
    if not 0 < 5 * np.median(amounts) < amounts.max():  # a rating scale has no such long tail
        return False
    ranks = pd.Series(amounts).rank()
    spread = ranks - ranks.groupby(tasks).transform("mean")
    further_rows = len(tasks) - tasks.max() - 1  # each task's first row shows no spread
    # The task must explain over a third of the variance. It explains far less of play counts.
    return bool(spread @ spread < 2 / 3 * ranks.var() * further_rows)


def _distinct(name: str, ids: Iterable[Any] | None, advice: str = "") -> pd.Index:
    is_table = isinstance(ids, dict) or len(getattr(ids, "shape", ())) > 1
    if is_table or isinstance(ids, str) or not isinstance(ids, Iterable):
        raise InputError(f"{parameter(name)} must be a list of ids.{advice}")
    index: pd.Index = pd.Index(list(ids), tupleize_cols=False)
    return index[~_texts(index).duplicated()]


def _find(known: pd.Index, ids: pd.Index) -> Codes:
    """Find each id's code. "7.0" matches "7", since pandas writes a column with gaps that way."""
    texts = _texts(ids)
    codes, others = known.get_indexer(texts), (texts + ".0").str.removesuffix(".0.0")
    return np.where(codes == UNKNOWN, known.get_indexer(others), codes)


def _texts(ids: pd.Index) -> pd.Index:
    texts: pd.Index = pd.Index(as_text(ids))
    return texts
