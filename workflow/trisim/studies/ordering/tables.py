"""The ordering study's tables. The docstring of each function is its table's caption."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from trisim.core.statistics import paired_interval
from trisim.report import text
from trisim.studies.ordering import published
from trisim.studies.ordering.results import OrderingResults, label
from trisim.studies.tables import Cells, with_paper

_SHOWN = 10
_STOPS = {
    "known labels": "Knowing the labels",
    "stop": "trisim's stop",
    "published stop": "The published test alone",
}
_MEASURES = ["selectivity", "precision", "recall", "f"]


def table4(study: Sequence[OrderingResults]) -> Cells:
    """The 10 keywords with the highest F, and the mean over all that match a document. The CSV has
    every keyword. Selectivity is the share of the documents that one matches."""
    rows = []
    for results in study:
        if len(matching := results.keywords):
            best = matching.nlargest(_SHOWN, "f").set_index("keyword")[_MEASURES]
            mean = (f"(mean of {len(matching):,})", *matching[_MEASURES].mean())
            for keyword, *shares in [*best.itertuples(), mean]:
                rows.append([results.title, keyword, *(f"{share:.1%}" for share in shares)])
    data = pd.concat({r.name: r.quality for r in study}, names=["dataset"]).reset_index(0)
    return Cells(["Data", "Keyword", "Selectivity", "Precision", "Recall", "F"], rows, data)


def table5(study: Sequence[OrderingResults]) -> Cells:
    """Per cent: the mean ± standard deviation over the repeats. Work saved is the share of the
    documents unread at 95% recall, less 5%. Neither counts the tasks spent on collecting keywords.
    The last rows are the paper's own, on different data."""
    records, rows, depths = [], [], study[0].precision_at
    for results in study:
        for method in results.ranks:
            measures = {f"precision_at_{n}": results.precision(method, n) for n in depths}
            repeats = pd.DataFrame(measures | {"work_saved": results.work_saved(method)})
            means, deviations = repeats.mean(), repeats.std()
            records.append(
                {"dataset": results.name, "method": method, "repeats": len(repeats)}
                | {str(name): mean for name, mean in means.items()}
                | {f"{name}_sd": deviation for name, deviation in deviations.items()}
            )
            cells = [text.spread(100 * means[n], 100 * deviations[n], ".1f") for n in means.index]
            rows.append([results.title, label(method), *cells])
    for method, printed in published.PRECISION.items():
        cells = [str(printed.get(n, text.MISSING)) for n in depths]
        rows.append(["The paper's news", label(method), *cells, text.MISSING])
    header = ["Data", "Method", *(f"{n:,}" for n in depths), "Work saved"]
    theirs = [(m, *(value / 100 for value in at.values())) for m, at in published.PRECISION.items()]
    columns = ["method", *(f"paper_precision_at_{n}" for n in published.DEPTHS)]
    return Cells(header, rows, with_paper(records, theirs, columns))


def stops(study: Sequence[OrderingResults]) -> Cells:
    """Where the text model would stop, for a target of 95% recall. trisim stops when either its
    calibrated rule or the published test of Callaghan and Müller-Hansen (2020) passes."""
    records, rows = [], []
    for results in filter(lambda results: results.stops, study):
        ranks = results.ranks["text"]
        enough = ranks[:, -(-95 * results.positives // 100) - 1]
        for name, tasks in ({"known labels": enough} | results.stops).items():
            read, recall = tasks.mean() / results.documents, (ranks <= tasks[:, None]).mean(axis=1)
            measures = {"read": read, "mean_recall": recall.mean(), "worst_recall": recall.min()}
            records.append({"dataset": results.name, "rule": name} | measures)
            shares = (f"{share:.1%}" for share in measures.values())
            rows.append([results.title, _STOPS[name], *shares])
    header = ["Data", "Stop", "Share read", "Mean recall", "Worst recall"]
    return Cells(header, rows, records)


def switches(study: Sequence[OrderingResults]) -> Cells:
    """Mean recall, in per cent, is the area under the recall curve. Brackets hold paired 95%
    intervals."""
    records, rows = [], []
    for results in study:
        for name, recall in (sweep := results.sweep).items():
            gain = paired_interval(recall, sweep[label("sfselect")])
            records.append(
                {"dataset": results.name, "switch": name.replace(",", "")}
                | {"mean_recall": recall.mean() / 100}
                | {f"gain_{end}": points / 100 for end, points in asdict(gain).items()}
            )
            gained = text.MISSING if name == label("sfselect") else text.interval(gain, "+.2f")
            words = f"after {name}" if name[0].isdigit() else f"{name} alone"
            rows.append([results.title, words, f"{recall.mean():.2f}", gained])
    header = ["Data", "Switch", "Mean recall", "Gain over SFSelect"]
    return Cells(header, rows, records)


def noise(study: Sequence[OrderingResults]) -> Cells:
    """Precision in per cent, by the true labels. Δ is the change that the noise makes, ± the
    half-width of its paired 95% interval."""
    records, rows, depths = [], [], study[0].with_noise.precision_at
    for results in study:
        for method in results.noisy:
            record, cells = {"dataset": results.name, "method": method}, []
            for n in depths:
                noisy = results.with_noise.precision(method, n)
                change = paired_interval(noisy, results.precision(method, n))
                record |= {f"precision_at_{n}": noisy.mean()}
                record |= {f"change_at_{n}_{end}": share for end, share in asdict(change).items()}
                points = text.spread(100 * change.mean, 100 * (change.high - change.mean), "z.1f")
                cells += [text.number(100 * noisy.mean(), ".1f"), points]
            records.append(record)
            rows.append([results.title, label(method), *cells])
    header = ["Data", "Method", *(name for n in depths for name in (f"{n:,}", "Δ"))]
    note = " Workers a task: {workers}; Fleiss' kappa: {kappa}."
    return Cells(
        header, rows, records, note=note.format(**study[0].noise) if study[0].noise else ""
    )
