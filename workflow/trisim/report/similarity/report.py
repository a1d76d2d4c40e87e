"""Turns a fitted model into three tables of neighbours and an HTML page."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from trisim.consensus.poll import Poll
from trisim.core.errors import InputError, check_whole, spelling_parameters
from trisim.core.wording import count
from trisim.data.columns import ROLES
from trisim.data.ids import locate
from trisim.data.table import TableLike
from trisim.data.triplets import Triplets, as_triplets
from trisim.io.ownership import check_own
from trisim.io.write import write_outputs
from trisim.report.similarity.page import best, render
from trisim.report.text import listing
from trisim.similarity.base import check_neighbours_fit
from trisim.similarity.estimators import TripletSimRank
from trisim.similarity.evidence import Responses

TABLE_FILES = {role: f"{role}s.parquet" for role in ROLES}
PAGE_FILE = "report.html"
ALL_PAIRS_UP_TO = 1_000
DEFAULT_TOP = 20
MOST_IN_A_VOTE = 10_000  # A vote's page omits the similarities above this many workers plus tasks.


def kept_per_object(role: str, objects: int, top: int | None) -> int:
    """Return how many neighbours to list for each object, or raise if they exceed the memory."""
    check_whole("top", top, 1, optional=True)
    kept = min(top or (objects if objects <= ALL_PAIRS_UP_TO else DEFAULT_TOP), objects - 1)
    check_neighbours_fit(role, objects, kept)
    return kept


class SimilarityReport:
    """The tables and the page that `trisim similarity` writes.

    Parameters
    ----------
    model : TripletSimRank
        A fitted model.
    triplets : Triplets or table
        The data to which it was fitted.
    gold : table, optional
        The right answers, as (task, answer) rows.
    top : int, optional
        How many neighbours of each object to keep.
    source : str
        The page's name for the data.

    Attributes
    ----------
    tables : dict of DataFrame
        The neighbours of each "worker", "task" and "answer".
    notes_ : list of str
        What was guessed, dropped or merged in the input.

    Examples
    --------
    >>> answers = pd.read_csv("examples/answers.csv")
    >>> report = trisim.SimilarityReport(trisim.TripletSimRank().fit(answers), answers)
    >>> list(report.tables)
    ['worker', 'task', 'answer']
    """

    def __init__(
        self,
        model: TripletSimRank,
        triplets: TableLike,
        gold: TableLike = None,
        *,
        top: int | None = None,
        source: str = "",
    ) -> None:
        self.model, self.source = model, source
        fitted = {role: model.rows(role, []).columns for role in ROLES}
        self._triplets = Responses(_with_ids(as_triplets(triplets, gold), fitted)).triplets
        self.notes_ = self._triplets.notes.texts
        self._nearest: dict[str, pd.DataFrame] = {}
        self.tables: dict[str, pd.DataFrame] = {}
        for role, ids in fitted.items():
            kept = kept_per_object(role, len(ids), top)
            # The page needs DEFAULT_TOP neighbours, even if the tables keep fewer.
            self._nearest[role] = model.neighbours(role, max(kept, DEFAULT_TOP))
            self.tables[role] = best(self._nearest[role], len(ids), kept)
            self.tables[role].attrs = {  # pandas saves these attributes in the Parquet file.
                "version": 1,
                "top": None if kept == len(ids) - 1 else kept,
                "combiners": [int(number) for number in model.combiners],
                "decay": pd.Series(model.decay, dtype=float).tolist(),
                "steps": model.n_iter_,
                "converged": model.converged_,
            }

    @property
    def coverage(self) -> str:
        """A sentence that says which pairs the tables hold."""
        held: dict[str, list[str]] = {}
        for role, table in self.tables.items():
            top = table.attrs["top"]
            extent = f"the top {top:,} for each of the" if top else "all pairs of"
            held.setdefault(extent, []).append(f"{role}s")
        parts = [f"{extent} {listing(roles)}" for extent, roles in held.items()]
        return f"The tables hold {', and '.join(parts)}."

    @property
    def outcome(self) -> str:
        """A sentence that says whether the fit converged."""
        return _outcome(self.model)

    def html(self) -> str:
        """Return the page as self-contained HTML."""
        # The page's advice names options of `trisim vote`, so spell parameters as options.
        with spelling_parameters(lambda name: f"--{name}"):
            poll = Poll(self._triplets)
            return render(poll, self.model, self._nearest, self.source, self.outcome, {})

    def save(self, folder: str | Path) -> None:
        """Write the tables and report.html, all or none, replacing only files that trisim wrote."""
        tables = {Path(folder, name): self.tables[role] for role, name in TABLE_FILES.items()}
        check_own([*tables, Path(folder, PAGE_FILE)])
        write_outputs({**tables, Path(folder, PAGE_FILE): self.html()})


def vote_pages(polls: Mapping[str, Poll], source: str, path: str) -> dict[str, str]:
    """Return a page for each question of a vote, keyed by path: report.html, report-2.html, ..."""
    first = Path(path)
    further = [str(first.with_stem(f"{first.stem}-{n}")) for n in range(2, len(polls) + 1)]
    check_own(further)
    paths, pages = dict(zip(polls, [path, *further], strict=True)), {}
    links = {name: Path(own).name for name, own in paths.items() if further}
    for name, poll in polls.items():
        try:
            model = _quick_fit(poll)
            nearest = {role: model.neighbours(role, DEFAULT_TOP) for role in ("worker", "task")}
            outcome = _outcome(model)
        except InputError as error:
            model, nearest, outcome = None, {}, f"The similarities are left out: {error}"
        pages[paths[name]] = render(poll, model, nearest, source, outcome, links)
    return pages


def _quick_fit(poll: Poll) -> TripletSimRank:
    if poll.measured:
        raise InputError("they compare exact answers, and measurements seldom match exactly.")
    if poll.crowd.n_workers + poll.crowd.n_tasks > MOST_IN_A_VOTE:
        raise InputError(
            f"past {MOST_IN_A_VOTE:,} workers and tasks together, they take far longer than the "
            "vote. The command trisim similarity writes this page with them."
        )
    return TripletSimRank().fit(poll.crowd)


def _outcome(model: TripletSimRank) -> str:
    steps = count(model.n_iter_, "step")
    if model.converged_:
        return f"Converged after {steps}."
    if model.iterations:
        return f"Took a fixed {steps}; the similarities have not converged."
    return f"Did not converge in {steps}: the results depend on where the fit stopped."


def _with_ids(triplets: Triplets, fitted: dict[str, pd.Index]) -> Triplets:
    """Return the triplets with their ids typed as the model has them, such as 1 in place of "1"."""
    codes = {role: locate(ids, triplets.ids(role)) for role, ids in fitted.items()}
    for role, ids in fitted.items():
        if not np.array_equal(np.unique(codes[role][triplets.codes(role)]), np.arange(len(ids))):
            raise InputError(f"The model was fitted to other {role}s than these triplets have.")
    workers, tasks = (fitted[role][codes[role]] for role in ("worker", "task"))
    return replace(triplets, workers=workers, tasks=tasks)
