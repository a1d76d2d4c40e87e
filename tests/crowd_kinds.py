"""Simulated kinds of crowd, on which a vote is tried beside the majority and Dawid-Skene.

A kind is a function of a random generator. It draws its own sizes and skills, and returns a
`Crowd`. The tests try a few crowds of each kind, and `benchmarks/vote.py kinds` tries many.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from trisim import Consensus, Triplets


@dataclass(frozen=True)
class Crowd:
    answers: pd.DataFrame
    truth: pd.Series
    copiers: frozenset = frozenset()
    scale: str | None = None


def noisy(rng, source, right, labels):
    """`source`, with each answer kept with probability `right` and otherwise another label."""
    kept = rng.random(len(source)) < right
    return np.where(kept, source, (source + rng.integers(1, labels, len(source))) % labels)


def from_rows(rng, rows, truth, votes=None, keep=None):
    """From a workers x tasks matrix. Each task keeps `votes` random workers, or all."""
    rows = np.asarray(rows)
    if keep is None:
        keep = rng.random(rows.shape).argsort(0).argsort(0) < (
            len(rows) if votes is None else votes
        )
    worker, task = np.nonzero(keep)
    answers = pd.DataFrame({"worker": worker, "task": task, "answer": rows[keep]})
    return Crowd(answers, pd.Series(truth))


def independent(rng, skills, labels, tasks, votes=None, shares=None):
    truth = rng.choice(labels, tasks, p=shares)
    return from_rows(rng, [noisy(rng, truth, skill, labels) for skill in skills], truth, votes)


def respelt(crowd, spell):
    """With each answer, and the truth, replaced by `spell(tasks, answers)`."""
    answers, truth = crowd.answers, crowd.truth
    answers = answers.assign(answer=spell(answers["task"], answers["answer"]))
    return Crowd(answers, pd.Series(spell(truth.index, truth)))


def experts_and_one_poor(rng):
    labels = rng.integers(2, 6)
    skills = [*rng.uniform(0.88, 0.98, rng.integers(2, 5)), rng.uniform(1 / labels, 0.75)]
    return independent(rng, skills, labels, rng.integers(50, 500))


def experts_only(rng):
    skills = rng.uniform(0.9, 0.995, rng.integers(3, 8))
    return independent(rng, skills, rng.integers(2, 6), rng.integers(50, 500))


def experts_among_novices(rng):
    experts = rng.uniform(0.92, 0.99, rng.integers(2, 4))
    return independent(rng, [*experts, *rng.uniform(0.4, 0.6, rng.integers(3, 9))], 4, 300)


def rare_positives(rng):
    share = rng.uniform(0.005, 0.03)
    skills = rng.uniform(0.85, 0.97, 40)
    return independent(rng, skills, 2, 4000, rng.integers(3, 8), [1 - share, share])


def strict_and_lenient(rng, strict=3, lenient=3):
    """All see one hidden score, and differ in where they draw the line."""
    score, workers = rng.normal(size=600), strict + lenient
    lines = np.repeat([1.5, 0.6], [strict, lenient]) + rng.normal(0, 0.1, workers)
    seen = score + rng.normal(0, rng.uniform(0.2, 0.5), (workers, 600))
    return from_rows(rng, seen > lines[:, None], score > 1.05)


def experts_and_models(rng, models=(2, 6)):
    """The models share their mistakes, without copying."""
    truth = rng.integers(0, 3, 250)
    shared = noisy(rng, truth, rng.uniform(0.55, 0.8), 3)
    rows = [noisy(rng, truth, rng.uniform(0.86, 0.95), 3) for _ in range(3)]
    rows += [noisy(rng, shared, rng.uniform(0.8, 0.92), 3) for _ in range(rng.integers(*models))]
    return from_rows(rng, rows, truth)


def one_shared_option(rng):
    """Each task has two options of its own, and "neither"."""

    def spell(tasks, answers):
        return [f"{a} of {t}" if a else "neither" for t, a in zip(tasks, answers, strict=True)]

    return respelt(independent(rng, rng.uniform(0.6, 0.85, 7), 3, 200), spell)


def half_guessers(rng):
    labels = rng.integers(2, 6)
    skills = [*rng.uniform(0.75, 0.92, 15), *[1 / labels] * 15]
    return independent(rng, skills, labels, 1000, rng.integers(3, 8))


def hard_and_easy_tasks(rng):
    truth, ease = rng.integers(0, 3, 800), rng.beta(1.2, 0.6, 800)
    rows = [noisy(rng, truth, (1 + 2 * ease * skill) / 3, 3) for skill in rng.uniform(0.5, 1, 25)]
    return from_rows(rng, rows, truth, rng.integers(3, 10))


def two_answers_a_task(rng):
    return independent(rng, rng.uniform(0.55, 0.95, 20), rng.integers(2, 6), 1500, 2)


def ring_in_a_crowd(rng, source=0.36):
    """Three to five copy a guesser, among eight or more who work alone."""
    truth, alone = rng.integers(0, 3, 400), rng.integers(8, 15)
    rows = [noisy(rng, truth, skill, 3) for skill in [*rng.uniform(0.5, 0.8, alone), source]]
    rows += [noisy(rng, rows[alone], rng.uniform(0.9, 1), 3) for _ in range(rng.integers(3, 6))]
    return replace(from_rows(rng, rows, truth), copiers=frozenset(range(alone, len(rows))))


def ring_round_a_fair_worker(rng):
    return ring_in_a_crowd(rng, source=rng.uniform(0.5, 0.65))


def very_small_pilot(rng):
    skills = rng.uniform(0.65, 0.95, rng.integers(3, 6))
    return independent(rng, skills, rng.integers(2, 5), rng.integers(10, 25))


def equal_workers(rng):
    """The majority is the best possible vote here, so any weight can only do harm."""
    skills = [rng.uniform(0.6, 0.85)] * rng.integers(5, 60)
    return independent(rng, skills, rng.integers(2, 4), rng.integers(60, 300), rng.choice([3, 5]))


def very_rare_positives(rng):
    skills = rng.uniform(0.93, 0.995, 20)
    return independent(rng, skills, 2, 10_000, rng.integers(3, 6), [0.998, 0.002])


def rare_and_borderline(rng):
    """Positives are the top of a hidden score, so false alarms gather on the same tasks."""
    score, line = rng.normal(size=3000), rng.uniform(1.8, 2.2)
    seen = score + rng.normal(0, rng.uniform(0.2, 0.7, (15, 1)), (15, 3000))
    said = seen > line + rng.normal(0, 0.2, (15, 1))
    return from_rows(rng, said, score > line, rng.choice([3, 5, 7]))


def few_strict_among_lenient(rng):
    return strict_and_lenient(rng, 3, rng.integers(6, 12))


def experts_and_many_models(rng):
    return experts_and_models(rng, models=(6, 12))


def ordinal_scale(rng):
    """Five stars, from raters who are each a little harsh or generous."""
    score, workers = rng.normal(3.3, 1.1, 400), rng.integers(5, 25)
    seen = score + rng.normal(0, 0.35, (workers, 1))
    seen += rng.normal(0, rng.uniform(0.3, 0.9, (workers, 1)), (workers, 400))
    stars, truth = (x.round().clip(1, 5).astype(int) for x in (seen, score))
    return replace(from_rows(rng, stars, truth, rng.choice([3, 5])), scale="ordinal")


def stars_as_categories(rng):
    """The same, when nobody says that the numbers are ordered."""
    return replace(ordinal_scale(rng), scale=None)


def rare_labels_in_sets(rng):
    """Workers miss a label that applies more often than they tick one that does not."""
    shares, workers = np.array([0.4, 0.2, 0.08, 0.03, 0.01]), rng.integers(5, 15)
    truth = rng.random((600, 5)) < shares
    ticks = np.where(
        truth, *rng.uniform([0.65, 0.005], [0.95, 0.08], (workers, 2)).T[..., None, None]
    )
    bits = 2 ** np.arange(5)
    rows = (rng.random(ticks.shape) < ticks) @ bits
    crowd = from_rows(rng, rows, truth @ bits, rng.choice([3, 5]))
    sets = [[name for name, bit in zip("abcde", bits, strict=True) if n & bit] for n in range(32)]
    given = [sets[n] or ["(none)"] for n in crowd.answers["answer"]]
    truth = crowd.truth.map(lambda n: " + ".join(sets[n]) or "(none)")
    return Crowd(crowd.answers.assign(answer=given), truth)


def long_tailed_labels(rng):
    labels = rng.integers(12, 60)
    shares = 1 / np.arange(1, labels + 1) ** 1.2
    skills = rng.uniform(0.55, 0.9, rng.integers(5, 30))
    return independent(rng, skills, labels, 600, rng.choice([3, 5]), shares / shares.sum())


def a_team_for_each_batch(rng):
    """Each batch has three workers of its own, and its own share of positives."""
    batch = np.arange(900) // 150
    truth = (rng.random(900) < rng.uniform(0.03, 0.8, 6)[batch]).astype(int)
    rows = [noisy(rng, truth, skill, 2) for skill in rng.uniform(0.75, 0.95, 18)]
    return from_rows(rng, rows, truth, keep=np.arange(18)[:, None] // 3 == batch)


def lopsided_batches(rng):
    """Each of two teams has a batch: one of likely negatives, and one of likely positives."""
    batch = np.arange(size := 2 * rng.integers(150, 1000)) * 2 // size
    truth = (rng.random(size) < rng.uniform([0.03, 0.75], [0.25, 0.97])[batch]).astype(int)
    rows = [noisy(rng, truth, skill, 2) for skill in rng.uniform(0.7, 0.9, 6)]
    return from_rows(rng, rows, truth, keep=np.arange(6)[:, None] // 3 == batch)


def tasks_sorted_by_label(rng):
    """The tasks are posted one label after another, and each worker does a run of them."""
    labels, votes, run = rng.integers(2, 4), rng.choice([3, 5]), rng.integers(50, 300)
    truth, tasks = np.sort(rng.integers(0, labels, 1000)), np.arange(1000)
    runs = [(tasks + rng.integers(run)) // run for _ in range(votes)]
    keep = np.array([each == number for each in runs for number in np.unique(each)])
    rows = [noisy(rng, truth, skill, labels) for skill in rng.uniform(0.7, 0.9, len(keep))]
    return from_rows(rng, rows, truth, keep=keep)


def rare_and_often_missed(rng):
    """Workers miss many positives, and raise about as many false alarms as there are positives."""
    share, workers = rng.uniform(0.01, 0.05), rng.choice([10, 30, 200])
    truth = (rng.random(1500) < share).astype(int)
    rights = np.where(truth, rng.uniform(0.7, 0.95, (workers, 1)), 1 - share * rng.uniform(0.4, 1))
    return from_rows(rng, [noisy(rng, truth, right, 2) for right in rights], truth, 3)


def one_rater_on_every_batch(rng):
    """All are equally skilled. One rater joins two teams, and one team's batch is much harder."""
    truth, hard = rng.integers(0, 3, 1200), rng.random(1200) < rng.uniform(0.2, 0.5)
    rows = [noisy(rng, truth, np.where(hard, rng.uniform(0.7, 0.75), 0.96), 3) for _ in range(5)]
    return from_rows(rng, rows, truth, keep=np.array([hard | True, hard, hard, ~hard, ~hard]))


def passers_by_and_a_busy_clicker(rng):
    """Most workers answer a task or two. One answers every task, nearly always the same way."""
    truth = rng.integers(0, 3, 300)
    rows = [noisy(rng, truth, skill, 3) for skill in rng.uniform(0.6, 0.9, 500)]
    keep = rng.random((500, 300)).argsort(0) < rng.integers(2, 5)
    clicker = noisy(rng, np.zeros(300, int), 0.97, 3)
    return from_rows(rng, [*rows, clicker], truth, keep=np.vstack([keep, np.ones(300, bool)]))


def a_tenth_checked(rng):
    """Most tasks have one answer, and a tenth have three."""
    votes = np.where(rng.random(1000) < 0.1, 3, 1)
    return independent(rng, rng.uniform(0.7, 0.95, 8), 4, 1000, votes, [0.6, 0.25, 0.1, 0.05])


def tempting_mistakes(rng):
    """On a fifth of the tasks, one wrong label tempts everyone."""
    truth, tricky = rng.integers(0, 3, 600), rng.random(600) < 0.2
    rows = [
        np.where(
            tricky & (rng.random(600) > skill - 0.25), (truth + 1) % 3, noisy(rng, truth, skill, 3)
        )
        for skill in rng.uniform(0.65, 0.95, 20)
    ]
    return from_rows(rng, rows, truth, rng.integers(3, 10))


def swapped_labels(rng):
    """A third of the workers have misread the guideline, and exchange two labels."""
    truth = rng.integers(0, 3, 500)
    seen = [np.array([1, 0, 2])[truth] if worker < 4 else truth for worker in range(12)]
    rows = [noisy(rng, source, rng.uniform(0.75, 0.92), 3) for source in seen]
    return from_rows(rng, rows, truth, rng.integers(3, 8))


def one_model_run_again(rng):
    """Two or three runs of one model, beside a few people. Too few can witness a ring."""
    labels, people = rng.integers(2, 5), rng.integers(3, 6)
    truth = rng.integers(0, labels, 500)
    model = noisy(rng, truth, rng.uniform(0.75, 0.85), labels)
    rows = [noisy(rng, model, rng.uniform(0.97, 0.995), labels) for _ in range(rng.integers(2, 4))]
    copiers = frozenset(range(len(rows)))
    rows += [noisy(rng, truth, rng.uniform(0.75, 0.88), labels) for _ in range(people)]
    return replace(from_rows(rng, rows, truth), copiers=copiers)


def an_adjudicator(rng):
    """Two raters answer everything, and a third sees only their disputes."""
    truth = rng.integers(0, labels := rng.integers(2, 4), 600)
    rows = [noisy(rng, truth, skill, labels) for skill in [*rng.uniform(0.78, 0.92, 2), 0.95]]
    everything = np.ones(600, bool)
    return from_rows(rng, rows, truth, keep=np.array([everything, everything, rows[0] != rows[1]]))


def only_positives_checked(rng):
    """Each task has one of six screeners. Two reviewers see those that were called positive."""
    truth, screener = (rng.random(1500) < 0.1).astype(int), rng.integers(0, 6, 1500)
    rows = np.array([noisy(rng, truth, skill, 2) for skill in rng.uniform(0.87, 0.95, 8)])
    called = rows[screener, np.arange(1500)] == 1
    return from_rows(
        rng, rows, truth, keep=np.vstack([np.arange(6)[:, None] == screener, called, called])
    )


def seniors_see_the_hard_tasks(rng):
    truth, hard = rng.integers(0, 2, 1000), rng.random(1000) < 0.2
    rows = [noisy(rng, truth, np.where(hard, 0.55, 0.92), 2) for _ in range(3)]
    rows += [noisy(rng, truth, 0.9, 2) for _ in range(2)]
    return from_rows(rng, rows, truth, keep=(np.arange(5) < 3)[:, None] | hard)


KINDS = [
    experts_and_one_poor, experts_only, experts_among_novices, rare_positives, strict_and_lenient,
    experts_and_models, one_shared_option, half_guessers, hard_and_easy_tasks, two_answers_a_task,
    ring_in_a_crowd, ring_round_a_fair_worker, very_small_pilot, equal_workers, very_rare_positives,
    rare_and_borderline, few_strict_among_lenient, experts_and_many_models, ordinal_scale,
    stars_as_categories, rare_labels_in_sets, long_tailed_labels, a_team_for_each_batch,
    passers_by_and_a_busy_clicker, a_tenth_checked, tempting_mistakes, swapped_labels,
    one_model_run_again, an_adjudicator, only_positives_checked, seniors_see_the_hard_tasks,
    lopsided_batches, tasks_sorted_by_label, rare_and_often_missed, one_rater_on_every_batch,
]  # fmt: skip


def score(chosen, truth):
    """Per cent right or, where one of two labels is under 5% of the truth, that label's F1."""
    shares = truth.value_counts(normalize=True)
    if len(shares) > 2 or shares.min() >= 0.05:
        return 100 * np.mean(chosen == truth)
    said, are = chosen == shares.idxmin(), truth == shares.idxmin()
    return 200 * (said & are).sum() / (said.sum() + are.sum())


def calibration_error(confidence, right):
    """The gap between the confidence and the share right, in points, over ten bins."""
    confidence = np.asarray(confidence)
    gaps = np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - right)
    return 100 * np.abs(gaps).sum() / len(confidence)


def trial(crowd):
    """Each method's score, and the default's calibration error and flags.

    A worker is sound if they copy nobody and their Cohen's kappa with the truth is at least 0.4.
    """
    triplets = Triplets.from_frame(crowd.answers)
    answers, truth = triplets.to_frame(), crowd.truth[triplets.tasks].reset_index(drop=True)
    fits = {m: Consensus(m, crowd.scale).fit(triplets) for m in ("majority", "dawid_skene")}
    default = fits["default"] = Consensus(scale=crowd.scale).fit(triplets)
    row = {method: score(fit.answers_["answer"], truth) for method, fit in fits.items()}
    right = default.answers_["answer"] == truth
    flags = default.workers_.set_index("worker")["flag"]

    def is_sound(worker):
        own = answers[answers["worker"] == worker]
        pairs = own["answer"].astype(str), own["task"].map(crowd.truth).astype(str)
        return worker not in crowd.copiers and cohen_kappa_score(*pairs) >= 0.4

    return row | {
        "calibration": calibration_error(default.answers_["confidence"], right),
        "sound flagged": 100 * any(map(is_sound, flags.index[flags != ""])),
        "copiers found": 100 * (flags[list(crowd.copiers)] == "copying").mean(),
    }


def trials(kind, crowds, seed=0):
    """The mean of `trial` over several crowds, and the default's worst one against the majority."""
    rows = pd.DataFrame(trial(kind(np.random.default_rng([seed, n]))) for n in range(crowds))
    return {**rows.mean(), "worst": (rows["default"] - rows["majority"]).min()}
