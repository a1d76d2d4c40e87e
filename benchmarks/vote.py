"""The vote's accuracy and speed: `python benchmarks/vote.py JOB`. See docs/results/votes.md."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from crowds import TWELVE, independent, load, scores, with_one_copier, with_ring
from sklearn.metrics import roc_auc_score

from trisim import Consensus, Triplets, TripletSimRank
from trisim.consensus import dawid_skene, tempered
from trisim.consensus.copying import find_copies
from trisim.consensus.groups import find_groups
from trisim.consensus.poll import Poll

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import crowd_kinds
import made_up_groups

GOLD_DRAWS, TRIALS = 20, 20
FURTHER = ["labelme", "medical-treat", "llm-cebab-stars", "llm-framing", "llm-wax"]
PEER = """
import sys, time, pandas as pd
from crowdkit.aggregation import DawidSkene
for file in sys.argv[1:]:
    table, times = pd.read_parquet(file).rename(columns={"answer": "label"}), []
    for _ in range(3):
        start = time.process_time()
        DawidSkene().fit_predict(table)
        times.append(time.process_time() - start)
    print(min(times))
"""
AGREEMENT_PEERS = """
import json, sys, time, krippendorff, pandas as pd
from irrCAC.raw import CAC
from statsmodels.stats import inter_rater as sm
table, start = pd.read_csv(sys.argv[1]), time.process_time()
sheet, found = table.pivot(index="task", columns="worker", values="answer"), []
for label in [None, *sorted(table["answer"].unique())]:
    own = sheet if label is None else (sheet == label).astype(float).mask(sheet.isna())
    own = CAC(own, digits=15)
    for name, fit in ("alpha", own.krippendorff), ("fleiss", own.fleiss), ("ac1", own.gwet):
        est = fit()["est"]
        found.append(["irrCAC", name, label, est["coefficient_value"], *est["confidence_interval"]])
    found.append(["irrCAC", "raw", label, est["pa"], None, None])
seconds = time.process_time() - start
for scale in "nominal", "ordinal", "interval":
    value = krippendorff.alpha(sheet.T.to_numpy(float), level_of_measurement=scale)
    found.append(["krippendorff", scale, None, value, None, None])
if sheet.count(axis=1).nunique() == 1:
    value = sm.fleiss_kappa(pd.crosstab(table["task"], table["answer"]))
    found.append(["statsmodels", "fleiss", None, value, None, None])
a, b = sorted(sheet.count().nlargest(2).index)
if len(both := sheet[[a, b]].dropna().astype(int)) >= 20:
    fit = sm.cohens_kappa(sm.to_table(both.to_numpy())[0])
    found.append(["statsmodels", f"cohen {a} {b}", None, fit.kappa, fit.kappa_low, fit.kappa_upp])
print(json.dumps([seconds, found], default=float))
"""


def scored(crowd: Triplets, method: str = "tempered", given: np.ndarray | None = None) -> dict:
    """On the tasks whose gold the vote was not `given`."""
    gold = np.full(crowd.n_tasks, -1)
    if given is not None:
        gold[given] = crowd.gold[given]
    decision, hidden = Poll(replace(crowd, gold=gold), method).decision, crowd.gold != gold
    columns = decision.score(crowd.gold), decision.winner == crowd.gold, decision.confidence
    return scores(*(column[hidden] for column in columns))


def votes(crowd: Triplets) -> dict:
    rng, known = np.random.default_rng(0), np.flatnonzero(crowd.gold >= 0)
    draws = [rng.permutation(known)[: min(100, len(known) // 2)] for _ in range(GOLD_DRAWS)]
    found = {method: scored(crowd, method) for method in ("majority", "dawid_skene", "tempered")}
    found["100 gold"] = pd.DataFrame(scored(crowd, given=given) for given in draws).mean()
    return {(method, name): value for method, row in found.items() for name, value in row.items()}


def workers(crowd: Triplets) -> dict:
    """Flags without gold, and how often the interval holds the accuracy, where gold shows that."""
    table, gold = Poll(crowd.without_gold()).workers(), crowd.gold[crowd.task]
    right, marked = (np.bincount(crowd.worker, x) for x in (gold == crowd.answer, gold >= 0))
    actual = pd.Series(right / marked.clip(1))
    held = actual.between(table["accuracy_low"] - 1e-9, table["accuracy_high"] + 1e-9)
    # Where only some tasks have gold, they are no fair sample of a worker's.
    shown = (marked >= 5) & (np.mean(crowd.gold >= 0) > 0.9)
    flags = {flag: np.sum(table["flag"] == flag) for flag in ("guessing", "constant", "copying")}
    return {"workers": len(table), **flags, "covered": 100 * held[shown].mean()}


def copying(crowd: Triplets) -> dict:
    rng, clean = np.random.default_rng(0), scored(crowd)["accuracy"]

    def flagged(planted: Triplets) -> np.ndarray:
        return np.unique(find_copies(planted.without_gold()).pairs)

    found = {
        "alarms": 100 * np.mean([len(flagged(independent(crowd, rng))) > 0 for _ in range(TRIALS)])
    }
    for fidelity in 1, 0.9:
        copiers = (with_one_copier(crowd, fidelity, rng) for _ in range(TRIALS))
        rings = [with_ring(crowd, size, fidelity, rng) for size in (3, 4, 5)]
        caught = [np.isin(range(crowd.n_workers, r.n_workers), flagged(r)).mean() for r in rings]
        found |= {
            f"copier {fidelity}": 100 * np.mean([crowd.n_workers in flagged(c) for c in copiers]),
            f"ring {fidelity}": 100 * np.mean(caught),
            f"lost {fidelity}": clean - np.mean([scored(ring)["accuracy"] for ring in rings]),
        }
    return found | {
        "Dawid-Skene lost": scored(crowd, "dawid_skene")["accuracy"]
        - scored(with_ring(crowd, 5, 1, rng), "dawid_skene")["accuracy"]
    }


def show(measure, crowds: dict[str, Triplets]) -> None:
    table = pd.DataFrame([measure(crowd) for crowd in crowds.values()], list(crowds), dtype=float)
    table.loc["mean"] = table.mean()
    print(table.round(2).to_string(), end="\n\n", flush=True)


def on_real_crowds(options) -> None:
    found = [name for name in FURTHER if options.folder and any(options.folder.rglob(name))]
    for names in filter(None, [TWELVE, found]):
        crowds = {name: load(name, options.folder) for name in names}
        show(votes, crowds)
        show(workers, crowds)
    emotion = load("emotion", options.folder)
    for method in "majority", "tempered":
        decision = Poll(emotion.without_gold(), method, "interval").decision
        error, spread = decision.score(emotion.gold), emotion.numbers[emotion.answer].std()
        print(
            f"emotion, {method}: RMSE {np.sqrt(np.mean(error**2)):.2f}, mean confidence "
            f"{decision.confidence.mean():.0%}, near {np.mean(np.abs(error) <= spread / 2):.0%}"
        )


def on_planted_copiers(options) -> None:
    show(copying, {name: load(name, options.folder) for name in TWELVE})


def thinned_kinds(folder: Path | None) -> list:
    """Kinds of crowd that are cut from the real ones."""
    crowds = {name: load(name, folder) for name in TWELVE if name not in ("fact", "trec")}

    def pick(rng, names):
        crowd = crowds[rng.choice(names)]
        answers, truth = crowd.to_frame(), crowd.gold_frame().set_index("task")["answer"]
        return answers[answers["task"].isin(truth.index)], truth

    def real_best_and_one_poor(rng):
        answers, truth = pick(rng, ["bluebirds"])
        right = answers["answer"] == answers["task"].map(truth)
        ranked = right.groupby(answers["worker"]).mean().sort_values().index
        kept = [*ranked[-rng.integers(2, 5) :], rng.choice(ranked[:20])]
        return crowd_kinds.Crowd(answers[answers["worker"].isin(kept)], truth)

    def real_three_answers(rng):
        answers, truth = pick(rng, list(crowds))
        three = answers.sample(frac=1, random_state=rng).groupby("task").head(3)
        return crowd_kinds.Crowd(three, truth)

    def real_rare_label(rng):
        answers, truth = pick(rng, ["polarity", "rte", "zencrowd-us"])
        kept = rng.random(len(truth)) < 0.035 * (truth == 0).sum() / (truth != 0).sum()
        truth = truth[(truth == 0) | kept]
        return crowd_kinds.Crowd(answers[answers["task"].isin(truth.index)], truth)

    def real_one_column_twice(rng):
        """Three to six columns of real answers, and the first again with 1% to 5% changed."""
        answers, truth = pick(rng, ["dogs", "polarity", "rte", "weather", "web"])
        answers = answers.sample(frac=1, random_state=rng)
        answers["worker"] = answers.groupby("task").cumcount() + 1
        answers = answers[answers["worker"] <= rng.integers(3, 7)]
        again = answers[answers["worker"] == 1].assign(worker=0)
        (codes, labels), kept = pd.factorize(again["answer"]), rng.uniform(0.95, 0.99)
        again["answer"] = labels[crowd_kinds.noisy(rng, codes, kept, len(labels))]
        return crowd_kinds.Crowd(pd.concat([again, answers]), truth, frozenset({0, 1}))

    return [real_best_and_one_poor, real_three_answers, real_rare_label, real_one_column_twice]


def on_kinds(options) -> None:
    kinds = [*crowd_kinds.KINDS, *thinned_kinds(options.folder)]
    found = {
        kind.__name__: crowd_kinds.trials(kind, options.crowds, options.seed) for kind in kinds
    }
    table = pd.DataFrame(found).T
    table["better"] = table[["majority", "dawid_skene"]].max(axis=1)
    table.loc["mean, without rings"] = table[~table.index.str.startswith("ring")].mean()
    print(table.round(1).to_string())
    for kind in crowd_kinds.experts_and_models, crowd_kinds.experts_and_many_models:
        made = (kind(np.random.default_rng([options.seed, n])) for n in range(options.crowds))
        crowds = (Triplets.from_frame(crowd.answers).with_gold(crowd.truth) for crowd in made)
        right = [scored(crowd, given=np.arange(30))["accuracy"] for crowd in crowds]
        print(f"{kind.__name__}, 30 gold tasks: {np.mean(right):.1f}, at worst {min(right):.1f}")


def try_constants(crowd: Triplets) -> pd.DataFrame:
    blind, known, found = crowd.without_gold(), crowd.gold >= 0, {}
    copies, plain = find_copies(blind), scored(crowd, "majority")["accuracy"]
    unclear = blind.task[copies.taught < copies.weight]
    for anchor in 0.1, 0.2, 0.3:
        with patch.object(dawid_skene, "ANCHOR", anchor):
            fitted = tempered.Workers.fit(blind, copies.taught)
        for setting in product((7, 10, 13), (0.03, 0.05, 0.07), (0.05, 0.15), (0.2, 0.4)):
            named = dict(zip(("OVERLAP", "UNSEEN", "BLEND", "RETREAT"), setting, strict=True))
            with patch.multiple(tempered, **named):
                tally = fitted.vote(blind, copies.weight, unclear)
            columns = tally.credit(crowd.gold), tally.winner == crowd.gold, tally.confidence
            row = scores(*(column[known] for column in columns))
            found[anchor, *setting] = row | {"gain": row["accuracy"] - plain}
    return pd.DataFrame(found).T


def on_left_out_crowds(options) -> None:
    """Each crowd is scored with the constants that are best on the other eleven."""
    tables = {name: try_constants(load(name, options.folder)) for name in TWELVE}
    merits = {
        name: 4 * t["accuracy"] - t["calibration"] + 100 * t["auc"] for name, t in tables.items()
    }
    total = sum(merits.values())
    left_out = pd.DataFrame({n: t.loc[(total - merits[n]).idxmax()] for n, t in tables.items()}).T
    left_out.loc["mean"] = left_out.mean()
    print(left_out.round(2), f"Best on all twelve: {total.idxmax()}", sep="\n")


def simulated(answers: int, workers: int, per_task: int, labels: int) -> pd.DataFrame:
    """A few workers do most of the work, and some only guess."""
    rng = np.random.default_rng(0)
    truth = rng.integers(labels, size=answers // per_task)
    task = np.repeat(np.arange(len(truth)), per_task)
    worker = rng.choice(workers, len(task), p=rng.dirichlet(np.ones(workers)))
    knows = rng.random(len(task)) < rng.beta(2, 1.5, workers)[worker]
    answer = np.where(knows, truth[task], rng.integers(labels, size=len(task)))
    table = pd.DataFrame({"worker": worker, "task": task, "answer": answer})
    table = table.drop_duplicates(["worker", "task"])
    return table.sample(frac=1, random_state=0, ignore_index=True)


def seconds(table: pd.DataFrame) -> float:
    start = time.process_time()
    Consensus().fit_predict(table)
    return time.process_time() - start


def on_speed(options) -> None:
    """CPU seconds from a DataFrame to the answers, the best of three; then the whole command."""
    tables = {name: load(name, options.folder).to_frame() for name in TWELVE}
    for shape in (2000, 5, 4), (10_000, 10, 2):
        name = "{} workers, {} a task, {} labels".format(*shape)
        tables[name] = simulated(1_000_000, *shape)
        tables[f"{name}, as text"] = tables[name].astype(str)
    with tempfile.TemporaryDirectory() as scratch:
        files = [f"{scratch}/{name}.parquet" for name in tables]
        for table, file in zip(tables.values(), files, strict=True):
            table.to_parquet(file)
        theirs = subprocess.check_output([options.peer, "-W", "ignore", "-c", PEER, *files])
        ours = [min(seconds(table) for _ in range(3)) for table in tables.values()]
        found = pd.DataFrame({"trisim": ours, "crowd-kit": map(float, theirs.split())}, [*tables])
        found.loc["the twelve"] = found.loc[TWELVE].sum()
        print(found.assign(ratio=found["crowd-kit"] / found["trisim"]).round(3))

        ("id" + simulated(10_000_000, 20_000, 5, 4).astype(str)).to_csv(
            f"{scratch}/in.csv", index=False
        )
        before = os.times()
        command = [sys.executable, "-m", "trisim.cli", "vote", "in.csv", "--out", "out.csv"]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        print(f"The command on ten million: {sum(os.times()[2:4]) - sum(before[2:4]):.1f} CPU-s")


def with_own(names: list[str], folder: Path | None) -> dict[str, Triplets]:
    """The named crowds that can be fetched, or are in the folder."""
    there = [name for name in names if name in TWELVE or (folder and any(folder.rglob(name)))]
    return {name: load(name, folder) for name in there}


def brier(crowd: Triplets) -> dict:
    """A fifth of the answers are hidden, five times. The best smoothing is chosen on them."""
    rng, found = np.random.default_rng(0), []
    for _ in range(5):
        hidden = rng.random(len(crowd)) < 0.2
        hidden &= np.bincount(crowd.task, ~hidden)[crowd.task] > 0
        seen, shape = crowd.subset(~hidden).without_gold(), (crowd.n_tasks, crowd.n_answers)
        votes = np.zeros(shape)
        np.add.at(votes, (seen.task, seen.answer), 1)
        usual, voters = votes.sum(axis=0) / len(seen), seen.voters[:, None]
        ours = Consensus("majority", "nominal").fit(seen).probabilities_["share"]
        tried = {"share": ours.to_numpy().reshape(shape), "plain": votes / voters}
        tried |= {k: (votes + k * usual) / (voters + k) for k in (0.25, 0.5, 1, 2, 3, 4, 6, 8)}
        given = np.eye(crowd.n_answers)[crowd.answer[hidden]]
        errors = {name: (it[crowd.task[hidden]] - given) ** 2 for name, it in tried.items()}
        found.append({name: error.sum(axis=1).mean() for name, error in errors.items()})
    mean = pd.DataFrame(found).mean()
    return {**mean.iloc[:2], "one answer added": mean[1], "best smoothing": mean.iloc[2:].min()}


def on_soft_labels(options) -> None:
    crowds = with_own(["offensiveness", "humans-and-models", *TWELVE], options.folder)
    table = pd.DataFrame({name: brier(crowd) for name, crowd in crowds.items()}).T
    table.loc["the twelve"] = table.loc[TWELVE].mean()
    print(table.round(4))


def on_agreement(options) -> None:
    """The largest gaps from the peers' values, and then the coverage of the intervals."""
    for name, crowd in with_own(["bluebirds", "dogs", "rte", "music"], options.folder).items():
        table = pd.DataFrame({role: crowd.codes(role) for role in ("worker", "task", "answer")})
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            table.to_csv(file.name, index=False)
            command = [options.peer, "-W", "ignore", "-c", AGREEMENT_PEERS, file.name]
            theirs, found = json.loads(subprocess.check_output(command))
        start, gaps = time.process_time(), []
        rows = Consensus("majority").fit(table).agreement_
        took, ours = time.process_time() - start, {}
        for row in rows.astype(object).where(rows.notna(), None).itertuples():
            pair = f" {row.worker} {row.other}" * (row.statistic == "cohen")
            ours[row.statistic + pair, row.label] = row.value, row.low, row.high
        for scale in "nominal", "ordinal", "interval":
            ours[scale, None] = (Consensus("majority", scale).fit(table).alpha_,) * 3
        for peer, statistic, label, *values in found:
            gaps.append([peer, *abs(np.array(values, float) - ours[statistic, label])])
        print(f"{name}: {took:.3f} s, and irrCAC {theirs:.3f} s")
        print(pd.DataFrame(gaps, columns=["peer", "value", "low", "high"]).groupby("peer").max())
    settings = [  # tasks, workers, the labels' shares, the chance of knowing, the share filled
        (30, 2, [0.5, 0.5], 0.8),
        (100, 2, [0.95, 0.05], 0.8),
        (50, 3, [0.6, 0.3, 0.1], 0.97),
        (30, 10, [0.7, 0.2, 0.1], 0.7),
        (200, 5, [0.97, 0.03], 0.6, 0.5),
        (1000, 3, [0.7, 0.2, 0.1], 0.7),
        (50, 3, [0.2] * 5, 0.8, 1, "ordinal"),
        (200, 3, [0.1, 0.2, 0.4, 0.2, 0.1], 0.9, 1, "interval"),
    ]
    held = {str(it): made_up_groups.coverage(5 * options.crowds, *it) for it in settings}
    print(pd.DataFrame(held).T.round(3).to_string())


def told_apart(crowd: Triplets, group: np.ndarray) -> dict:
    """How well three measures rank the pairs of one group above the others (AUC)."""
    a, b = np.triu_indices(crowd.n_workers, 1)
    pairs = pd.DataFrame({"a": crowd.workers[a], "b": crowd.workers[b]})
    uses = pd.crosstab(crowd.worker, crowd.answer, normalize="index").to_numpy()
    model = TripletSimRank().fit(crowd)
    measures = {
        "agreement": Poll(crowd).responses.evidence("worker", pairs)["agreement"].fillna(0),
        "label frequencies": -abs(uses[a] - uses[b]).sum(axis=1),
        "similarity": model.workers_.to_numpy()[a, b],
        "score": model.scores("worker", crowd.workers).to_numpy()[a, b],
    }
    return {name: roc_auc_score(group[a] == group[b], x) for name, x in measures.items()}


def on_groups(options) -> None:
    def made(kind, crowds: int) -> list[Triplets]:
        drawn = (kind(np.random.default_rng([options.seed, n])) for n in range(crowds))
        return [Triplets.from_frame(crowd.answers).with_gold(crowd.truth) for crowd in drawn]

    for kind in *made_up_groups.WITHOUT, *made_up_groups.WITH:
        found = [find_groups(crowd).count > 0 for crowd in made(kind, options.crowds)]
        print(f"{kind.__name__}: groups in {np.mean(found):.0%}")
    real = with_own(["humans-and-models", "offensiveness", *TWELVE], options.folder)
    print({name: find_groups(crowd).count for name, crowd in real.items()})

    def taught(crowd: Triplets) -> dict:
        """The accuracy with 30 gold tasks, on the tasks that neither choice of them has."""
        chosen = {"none": [], "random": np.arange(30)}
        chosen["advised"] = find_groups(crowd.without_gold()).to_gold()
        rest, found = ~np.isin(np.arange(crowd.n_tasks), [*range(30), *chosen["advised"]]), {}
        for name, tasks in chosen.items():
            gold = np.where(np.isin(np.arange(crowd.n_tasks), tasks), crowd.gold, -1)
            decision = Poll(replace(crowd, gold=gold)).decision
            found[name] = 100 * decision.score(crowd.gold)[rest].mean()
        return found

    for kind in made_up_groups.WITH:
        table = pd.DataFrame(map(taught, made(kind, TRIALS)))
        worst = (table["advised"] - table["none"]).min()
        print(f"{kind.__name__}: {table.mean().round(1).to_dict()}; least gain {worst:.1f}")
    for kind in crowd_kinds.strict_and_lenient, crowd_kinds.experts_and_models:
        aucs = (told_apart(c, np.arange(c.n_workers) < 3) for c in made(kind, 5))
        print(kind.__name__, pd.DataFrame(aucs).mean().round(2).to_dict())
    if crowd := real.get("humans-and-models"):
        print("humans-and-models", told_apart(crowd, crowd.workers.str.startswith("human")))


def on_questions(options) -> None:
    """Seven questions in one run and in seven; then the page for a million answers."""
    from playwright.sync_api import sync_playwright

    def vote(*words: str) -> float:
        before, command = os.times(), [sys.executable, "-m", "trisim.cli", "vote", "in.csv"]
        subprocess.run(
            [*command, "--out=out.csv", *words], cwd=scratch, check=True, capture_output=True
        )
        return sum(os.times()[2:4]) - sum(before[2:4])

    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        table = simulated(200_000, 500, 5, 4)
        asked = {f"q{n}": (table["answer"] + n * table["task"]) % 4 for n in range(7)}
        table.drop(columns="answer").assign(**asked).to_csv(f"{scratch}/in.csv", index=False)
        each = [f"--answer={name}" for name in asked]
        print(f"Seven questions: {vote(*each):.1f} CPU-s; one by one, {sum(map(vote, each)):.1f}")

        ("id" + simulated(1_000_000, 2000, 5, 4).astype(str)).to_csv(
            f"{scratch}/in.csv", index=False
        )
        print(f"A million answers: {vote():.1f} CPU-s")
        for option in "probabilities-out=p.csv", "agreement-out=a.csv", "report=page.html":
            print(f"With --{option}: {vote(f'--{option}'):.1f} CPU-s")
        print(f"The page: {Path(scratch, 'page.html').stat().st_size / 1e6:.1f} MB")
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        (session := tab.context.new_cdp_session(tab)).send(
            "Performance.enable", {"timeDomain": "threadTicks"}
        )
        for address, shown in ("", "#accuracies td"), ("#task=id7", "#votes td"):
            tab.goto(f"file://{scratch}/page.html{address}")
            tab.wait_for_selector(shown)
            spent = {
                it["name"]: it["value"] for it in session.send("Performance.getMetrics")["metrics"]
            }
            print(f"Open{address}: {spent['TaskDuration']:.2f} CPU-s so far")


if __name__ == "__main__":
    jobs = {
        "kinds": on_kinds,
        "crowds": on_real_crowds,
        "copying": on_planted_copiers,
        "constants": on_left_out_crowds,
        "speed": on_speed,
        "soft-labels": on_soft_labels,
        "agreement": on_agreement,
        "groups": on_groups,
        "questions": on_questions,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument(
        "--folder", type=Path, help="copies of the crowds, or else they are fetched"
    )
    parser.add_argument("--crowds", type=int, default=100, help="of each kind")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--peer", default=sys.executable, help="a Python with the job's peers")
    warnings.simplefilter("ignore")
    options = parser.parse_args()
    jobs[options.job](options)
