import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from made_up_corpus import KEYWORDS, made_up_corpus
from study_outputs import results_from, tables_from, verdict_of
from trisim.consensus.poll import Poll
from trisim.core.errors import InputError
from trisim.data.triplets import Triplets
from trisim.ordering.features import Features
from trisim.ordering.methods import ORDERING_METHODS, make_orderer
from trisim.ordering.simulation import simulate
from trisim.studies.config import CorpusDataset
from trisim.studies.jobs import join
from trisim.studies.ordering import claims, figures
from trisim.studies.ordering.ingest import ingest
from trisim.studies.ordering.report import STUDY
from trisim.studies.ordering.results import OrderingResults
from trisim.studies.ordering.runs import noisy_answers, prepare, run
from trisim.studies.verdicts import Verdict

NOISE = {"workers": 3, "kappa": 0.667, "tasks": 50}
TABLES = "runs", "variants", "evolution"


def ingested(folder, **settings):
    folder.mkdir()
    dataset = CorpusDataset(**settings)
    files = [source.file for source in dataset.sources]
    corpus, keywords = ingest(dataset, files)
    corpus.to_parquet(folder / "corpus.parquet")
    (folder / "keywords.json").write_text(keywords)
    return corpus, json.loads(keywords)


def run_methods(folder, methods, noise=NOISE):
    corpus, features = pd.read_parquet(folder / "corpus.parquet"), folder / "features.npz"
    prepare(corpus, folder / "keywords.json", features).to_parquet(folder / "quality.parquet")
    protocol = {"repeats": 2, "refit_each_until": 20, "switch_at": 30}
    parts = [run(features, method, protocol, [0, 500], noise, 0) for method in methods]
    for table, its_parts in zip(TABLES, zip(*parts, strict=True), strict=True):
        join(its_parts).to_parquet(folder / f"{table}.parquet", index=False)


def made_up_results(**ranks):
    quality = pd.DataFrame(
        {"matches": [5] * 50 + [0], "precision": [0.1] * 46 + [0.6] * 4 + [None]}
    )
    ranks = {method: np.array(runs) for method, runs in ranks.items()}
    return OrderingResults("x", "X", 2000, ranks, quality, pd.DataFrame(), 200, [50])


def test_the_public_formats(tmp_path):
    (tmp_path / "a.tab").write_text('Category\tText\nd\tstring\nclass\t\n\t\nship\t"a\nearn\tb\n')
    (tmp_path / "b.tsv").write_text("NA\t2,25\tx\nb\t2\ty\n")
    (tmp_path / "lexicon").write_text("ship\tcargo_ship\tport\nsad\ttears\n")
    lexicon = {"source": str(tmp_path / "lexicon"), "categories": ["ship"]}
    news = {"source": str(tmp_path / "a.tab"), "format": "orange", "positive": "ship"}
    corpus, keywords = ingested(tmp_path / "a", **news, keywords=lexicon)
    assert corpus[["text", "label"]].to_numpy().tolist() == [['"a', True], ["b", False]]
    assert keywords == ["cargo ship", "port"]
    comments = {"source": str(tmp_path / "b.tsv"), "format": "goemotions"}
    corpus, _ = ingested(tmp_path / "b", **comments, positive=25)
    assert corpus.to_numpy().tolist() == [["x", "NA", True], ["y", "b", False]]
    with pytest.raises(InputError, match="both positive and negative"):
        ingested(tmp_path / "c", **comments, positive=5)


def test_corpora_with_keywords_with_columns_and_with_neither(tmp_path):
    corpus = made_up_corpus(120)
    corpus.assign(has_a=corpus["label"]).to_csv(tmp_path / "corpus.csv", index=False)
    (tmp_path / "words.txt").write_text("\n".join(KEYWORDS))
    kinds = {
        "words": {"keywords": str(tmp_path / "words.txt")},
        "columns": {"features": ["has_*"]},
        "neither": {},
    }
    for name, settings in kinds.items():
        ingested(tmp_path / name, source=str(tmp_path / "corpus.csv"), **settings)
        run_methods(tmp_path / name, ORDERING_METHODS)
    titles = {name: name for name in kinds}
    words, columns, neither = study = results_from("ordering", tmp_path, titles)
    assert list(words.ranks) == list(ORDERING_METHODS) and list(neither.ranks) == ["random", "text"]
    assert columns.ranks["sfselect"].tolist() == [list(range(1, 13))] * 2

    tables_from("ordering", tmp_path, titles, tmp_path, precision_at=[10, 50], noise=NOISE)
    section = json.loads((tmp_path / "section.json").read_bytes())
    assert section["parts"][0]["claims"][0]["findings"][2]["verdict"] == Verdict.UNTESTED
    assert set(pd.read_csv(tmp_path / "table4.csv")["keyword"]) == {*KEYWORDS, "has_a"}
    assert len(figures.evolution(study[:2]).axes) == 4

    # The two ends of the sweep are the two methods themselves.
    assert np.array_equal(words.switches[0], words.ranks["ml"])
    assert np.array_equal(words.switches[500][:, :3], words.ranks["sfselect"][:, :3])
    assert np.array_equal(words.switches[30], words.ranks["switch"])
    assert set(pd.read_csv(tmp_path / "noise.csv")["method"]) == set(ORDERING_METHODS)


@pytest.mark.parametrize("kappa", [1, 0])
def test_noisy_runs_learn_from_the_votes_and_are_scored_by_the_truth(tmp_path, kappa):
    made_up_corpus(400).to_csv(tmp_path / "corpus.csv", index=False)
    (tmp_path / "words.txt").write_text("\n".join(KEYWORDS))
    files = {"source": str(tmp_path / "corpus.csv"), "keywords": str(tmp_path / "words.txt")}
    ingested(tmp_path / "x", **files)
    run_methods(tmp_path / "x", ["random", "ml"], {"workers": 3, "kappa": kappa, "tasks": 60})
    (results,) = results_from("ordering", tmp_path, {"x": "X"})
    same = {
        m: (results.with_noise.found(m, 60) == results.found(m, 60)).all() for m in results.ranks
    }
    assert same == {"random": True, "ml": kappa == 1}


def test_a_run_that_ends_at_the_last_positive_has_the_ranks_of_a_whole_one(tmp_path):
    made_up_corpus(400).to_csv(tmp_path / "corpus.csv", index=False)
    ingested(tmp_path / "x", source=str(tmp_path / "corpus.csv"))
    run_methods(tmp_path / "x", ["random", "text"], None)
    (results,) = results_from("ordering", tmp_path, {"x": "X"})
    with np.load(tmp_path / "x/features.npz") as arrays:
        features, labels = Features.from_arrays(arrays), arrays["labels"]
    seed = int(np.random.SeedSequence(0).generate_state(1)[0])
    for method, (ranks, _) in results.ranks.items():
        orderer = make_orderer(method, features, seed)
        assert sum(simulate(orderer, labels, refit_each_until=20)) == 400
        assert np.array_equal(ranks, np.flatnonzero(labels[orderer.tasks]) + 1)
    assert results.ranks["text"].max() < 400


@pytest.mark.parametrize("share", [0.016, 0.3])
def test_simulated_workers_have_the_kappa_asked_for(share):
    labels = np.random.default_rng(1).random(400_000) < share
    answers = noisy_answers(labels, 3, 0.667, seed=0)
    worker, task = np.indices(answers.shape).reshape(2, -1)
    table = pd.DataFrame({"worker": worker, "task": task, "answer": answers.ravel().astype(int)})
    assert Poll(Triplets.from_frame(table)).kappa == pytest.approx(0.667, abs=0.02)
    assert answers.mean() == pytest.approx(share, rel=0.1)


def test_only_methods_that_use_keywords_start_late():
    results = made_up_results(random=[[10, 20]], sfselect=[[10, 20]])
    (axes,) = figures.figure7([results]).axes
    complete = [line.get_xdata()[np.argmax(line.get_ydata())] for line in axes.lines]
    assert complete == [20, 220]


def test_the_main_finding_names_the_cost_of_the_keywords():
    results = made_up_results(random=[[10, 200]], sfselect=[[10, 20]])
    (main,) = (check for topic in STUDY.topics for check in topic.checks() if check.question)
    assert "finds 2 of" in main.answer(results) and "put at 200 documents" in main.answer(results)


def test_recall_has_a_band_and_sfselect_lies_over_the_switch():
    runs = [[10, 20], [10, 400], [300, 400]]
    (axes,) = figures.figure6([made_up_results(random=runs, sfselect=runs, switch=runs)]).axes
    _, sfselect, switch = axes.lines
    assert sfselect.zorder > switch.zorder and sfselect.get_linewidth() < switch.get_linewidth()
    band = axes.collections[0].get_paths()[0]
    assert band.contains_point((100, 0.8)) and not band.contains_point((1000, 0.8))


def test_mean_recall_is_the_area_under_the_curve():
    results = made_up_results(random=[[3, 900, 1500], [1, 1000, 2000]])
    for after in (0, 1000):
        curve = results.found("random", np.arange(after, 2000) + 1) / 3
        found = results.mean_recall(results.ranks["random"], after)
        assert found == pytest.approx(100 * curve.mean(axis=1))


@pytest.mark.parametrize("verdict", [Verdict.SUPPORTED, Verdict.CONTRADICTED])
def test_every_claim_can_hold_and_can_fail(verdict):
    speeds = {"random": [1500, 1600, 1700, 1990], "sfselect": [1, 2, 70, 1900]}
    speeds |= dict.fromkeys(["ml", "ml_pca"], (1, 60, 70, 1200))
    speeds |= dict.fromkeys(["switch", "ucb1", "thompson", "text"], (1, 2, 3, 4))
    if verdict == Verdict.CONTRADICTED:
        speeds = {
            method: [1, 2, 3, 4] if method == "random" else [1, 2, 3, 900] for method in speeds
        }
    results = made_up_results(**{method: [ranks] * 2 for method, ranks in speeds.items()})
    results = replace(
        results,
        switches={100: results.ranks["switch"]},
        noisy=results.ranks,
        noise=NOISE,
        quality=results.quality.assign(precision=0.6)
        if verdict == Verdict.CONTRADICTED
        else results.quality,
    )
    assert {verdict_of(c, results) for topic in STUDY.topics for c in topic.checks()} == {verdict}


def test_the_luckiest_of_many_switches_is_no_gain():
    rng, held = np.random.default_rng(0), 0
    for _ in range(40):
        ml, sfselect, *switches = np.sort(rng.integers(1, 2000, (22, 10, 3)))
        results = made_up_results(random=ml, ml=ml, sfselect=sfselect)
        results = replace(results, switches=dict(enumerate(switches)))
        held += claims.ON_SWITCHING[1].decide(results)[0] == Verdict.SUPPORTED
    assert held <= 2
