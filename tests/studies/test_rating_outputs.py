from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from made_up_results import like_the_paper, write_results
from study_outputs import figures_from, results_from, tables_from, verdict_of
from trisim.similarity.combiners import COMBINERS, Combiner
from trisim.studies.figures import house_style
from trisim.studies.ratings import claims, figures, published
from trisim.studies.ratings.report import STUDY
from trisim.studies.report import page as report_page
from trisim.studies.verdicts import Verdict

FIVE = published.BEST_FIVE
CHECKS = [check for topic in STUDY.topics for check in topic.checks()]


def results_of(tmp_path, **settings):
    write_results(tmp_path / "mine", **settings)
    return results_from("ratings", tmp_path, {"mine": "Mine"})[0]


def tables_of(tmp_path, title="Mine", **settings):
    write_results(tmp_path / "mine", **settings)
    tables_from("ratings", tmp_path, {"mine": title}, tmp_path / "paper1")
    return tmp_path / "paper1"


def test_every_claim_is_supported_on_results_like_the_papers(tmp_path):
    results = results_of(tmp_path)
    assert [verdict_of(check, results) for check in CHECKS] == [Verdict.SUPPORTED] * len(CHECKS)


def test_every_claim_is_contradicted_on_contrary_results(tmp_path):
    def contrary(entry, _):
        if not entry.isdigit():
            return 1.0 if entry == "kernel" else 0.6
        worker, task, answer = map(int, entry)
        return 0.8 + 0.02 * task + 0.004 * answer - 0.0001 * worker + 0.1 * (entry == "133")

    answers = {(a, b): b - a for a, b in published.ANSWERS}
    results = results_of(tmp_path, mae=contrary, answers=answers)
    assert [verdict_of(check, results) for check in CHECKS] == [Verdict.CONTRADICTED] * len(CHECKS)


@pytest.mark.parametrize("draw", [figures.kernels, figures.slices])
def test_an_axis_label_is_no_taller_than_its_panel(tmp_path, draw):
    with house_style():
        figure = draw([results_of(tmp_path)] * 2)
        figure.draw_without_rendering()
    upper, lower = (axes.yaxis.label.get_window_extent() for axes in figure.axes)
    assert upper.y0 > lower.y1


def test_one_repeat_decides_nothing(tmp_path):
    results = results_of(tmp_path, repeats=1)
    assert {verdict_of(check, results) for check in CHECKS} == {Verdict.CANNOT_TELL}


def test_a_ranking_that_is_only_noise_neither_supports_nor_contradicts(tmp_path):
    results = results_of(tmp_path, mae=lambda *_: 0.7, noise=0.002)
    on_order = [*claims.ON_COMBINATIONS[:3], claims.ON_SLICES[2]]
    assert {verdict_of(check, results) for check in on_order} == {Verdict.CANNOT_TELL}


@pytest.mark.parametrize(
    ("noise", "verdict"), [(0.001, Verdict.CONTRADICTED), (0.05, Verdict.CANNOT_TELL)]
)
def test_no_gain_contradicts_the_paper_only_if_its_gain_would_have_shown(tmp_path, noise, verdict):
    results = results_of(tmp_path, mae=lambda *_: 0.7, noise=noise)
    assert claims.beat("pearson", results, FIVE)[0] == verdict


def test_a_loss_on_one_slice_is_mixed(tmp_path):
    def mae(entry, name):
        return 0.6 if (entry, name) == ("pearson", "B") else like_the_paper(entry, name)

    verdict, evidence = claims.beat("pearson", results_of(tmp_path, mae=mae), FIVE)
    assert verdict == Verdict.MIXED
    assert "Of 5 comparisons, 4 for and 1 against" in evidence


def test_the_papers_extra_gain_when_sparse_is_not_asked_of_data_with_no_dense_slice(tmp_path):
    results = results_of(tmp_path, mae=lambda *_: 0.7, noise=0.001)
    assert claims.gain_largest_when_sparse(results)[0] == Verdict.CONTRADICTED
    results.slices["ratings"] = 400  # a fifth of the cells
    assert claims.gain_largest_when_sparse(results)[0] == Verdict.CANNOT_TELL


def test_sparsity_is_judged_on_the_thinned_slices_alone(tmp_path):
    path = write_results(tmp_path / "mine") / "thinned.parquet"
    runs = pd.read_parquet(path)
    runs.assign(mae=runs["mae"] + 0.1 * (runs["method"] == "triplet")).to_parquet(path)
    (results,) = results_from("ratings", tmp_path, {"mine": "Mine"})
    for check in claims.ON_SPARSE:
        (finding,) = check.on([results], {})["findings"]
        assert (finding["verdict"], finding["stand_in"]) == (Verdict.CONTRADICTED, "thinned data")


def test_the_papers_claims_are_judged_under_its_combinations_and_not_under_our_winner(tmp_path):
    def mae(entry, name):
        if entry[0] == "4":  # the best on F, and behind Pearson everywhere else
            return 0.6 if name == "F" else 0.9
        return like_the_paper(entry, name)

    answers = write_results(tmp_path / "mine", mae=mae) / "answers.parquet"
    table = pd.read_parquet(answers)
    table.loc[table["combination"] != "131", "similarity"] = table["b"] - table["a"]
    table.to_parquet(answers)
    (results,) = results_from("ratings", tmp_path, {"mine": "Mine"})
    verdict, evidence = claims.neighbours_most_alike(results)
    assert verdict == Verdict.SUPPORTED
    assert "5 for and 0 against" in evidence and "the paper's ten values is 1.00." in evidence
    verdict, evidence = claims.ON_SLICES[0].decide(results)
    assert verdict == Verdict.SUPPORTED
    assert evidence.endswith("the verdict would be: contradicted.")


def test_the_csv_files_hold_the_papers_figures_even_for_what_was_not_run(tmp_path):
    out = tables_of(tmp_path, entries=["131", "555"], also=["131"], slices="A")
    table2, table3 = (pd.read_csv(out / f"table{n}.csv", dtype={"combination": str}) for n in "23")
    printed = table2.dropna(subset="paper_rank")[["paper_rank", "combination", "paper_mae"]]
    assert {rank: (entry, mae) for rank, entry, mae in printed.to_numpy()} == published.RANKING
    assert table2.set_index("combination").loc["131", ["rank", "paper_rank"]].tolist() == [1, 1]
    assert dict(table3.query("method == 'pearson'")[["slice", "paper_mae"]].values) == (
        published.PEARSON
    )
    assert table3["paper_mae"].count() == 30


def test_a_users_combiners_are_shown_and_their_titles_do_not_overlap(tmp_path, monkeypatch):
    for number in 7, 8, 9:
        monkeypatch.setitem(COMBINERS, number, Combiner("my own rather wordy formula " * 3, gain=1))

    def mae(entry, name):
        return 0.69 if entry == "917" else like_the_paper(entry, name)

    out = tables_of(tmp_path, mae=mae, entries=["131", "917", "681"])
    assert "Best with an added combiner" in (out / "table2.md").read_text("utf-8")
    study = results_from("ratings", tmp_path, {"mine": "Mine"}, combinations=["131", "917", "681"])
    with house_style():
        panels = {a.get_title("center"): a for a in figures.combinations(study).axes}
        (first,) = panels["worker combiner 9"].texts
        assert (first.get_text(), first.get_position()) == ("1", (6, 0))
        surfaces = figures.combiners(study)
        surfaces.draw_without_rendering()
    titles = [a.title.get_window_extent() for a in surfaces.axes if a.get_title("center")]
    assert len(titles) == 9
    assert all(left.x1 < right.x0 for left, right in pairwise(titles))


def test_a_method_has_one_colour_in_every_figure(tmp_path):
    study, colours = [results_of(tmp_path)], {}
    for draw in (figures.slices, figures.kernels, figures.convergence):
        for axes in draw(study).axes:
            for handle, name in zip(*axes.get_legend_handles_labels(), strict=True):
                line = handle[0] if isinstance(handle, tuple) else handle
                method = name.replace("\n", " ").removesuffix(" winner").removeprefix("Triplet ")
                method = method.split(" in the ")[0].split(", best on ")[0]
                colours.setdefault(method, set()).add(line.get_color())
    assert {"(1,3,1)", "Constant similarity", "Cosine kernels"} <= colours.keys()
    assert {len(used) for used in colours.values()} == {1}
    assert len(set.union(*colours.values())) == len(colours)


def test_nearly_equal_similarities_get_nearly_one_colour(tmp_path):
    answers = {pair: 0.635 + 0.001 * place for place, pair in enumerate(published.ANSWERS)}
    theirs, ours, _ = figures.answers([results_of(tmp_path, answers=answers)]).axes
    used = [
        mesh.norm(mesh.get_array().compressed())
        for mesh in (*theirs.collections, *ours.collections)
    ]
    assert np.ptp(used[0]) > 0.4 and np.ptp(used[1]) < 0.02


def test_flat_answer_similarity_supports_nothing(tmp_path):
    results = results_of(tmp_path, answers=dict.fromkeys(published.ANSWERS, 0.0))
    assert claims.neighbours_most_alike(results)[0] == Verdict.CONTRADICTED


def test_table_intervals_are_paired_by_repeat(tmp_path):
    table = pd.read_csv(tables_of(tmp_path, noise=0.002) / "table3.csv", dtype={"combination": str})
    runs = pd.read_parquet(tmp_path / "mine/experiment2.parquet").query("slice == 'D'")
    row = table.query("slice == 'D' and rank == 1").iloc[0]
    ours = runs[runs["combination"] == row["combination"]]["mae"]
    expected = stats.ttest_rel(ours, runs.query("method == 'pearson'")["mae"]).confidence_interval()
    assert (row["mae_minus_pearson_low"], row["mae_minus_pearson_high"]) == pytest.approx(expected)
    assert (row["mae"], row["mae_sd"], row["repeats"]) == pytest.approx(
        (ours.mean(), ours.std(), 5)
    )


def test_every_table_marks_capped_runs(tmp_path):
    out = tables_of(tmp_path, capped=["133", "323"])
    for name in ("table2", "table3", "table4", "experiment1", "experiment2"):
        table = pd.read_csv(out / f"{name}.csv", dtype={"combination": str})
        table = table.dropna(subset="dataset")  # the paper's figures for what was not run
        mark = {"table2": "(1,3,3)†:", "table3": "0.700†"}.get(name, "(1,3,3)†1")
        assert (table["capped"] == table["combination"].isin(["133", "323"])).all()
        assert mark in (out / f"{name}.md").read_text("utf-8")
        assert mark.replace("†", r"\dag{}") in (out / f"{name}.tex").read_text("utf-8")
    assert "not shown, on Mine: (3,2,3)†1" in (out / "table2.md").read_text("utf-8")


def test_tables_do_not_depend_on_row_order(tmp_path):
    out = tables_of(tmp_path, noise=0.002, entries=["111", "131", "444"])
    for name in ("experiment1", "experiment2", "answers"):
        path = tmp_path / f"mine/{name}.parquet"
        pd.read_parquet(path).sample(frac=1, random_state=0).to_parquet(path)
    tables_from("ratings", tmp_path, {"mine": "Mine"}, tmp_path / "again")
    assert len(list(out.iterdir())) == 3 * len(STUDY.exhibits("tables"))
    for path in out.iterdir():
        assert path.read_bytes() == (tmp_path / "again" / path.name).read_bytes()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "settings",
    [
        {
            "entries": ["111"],
            "also": (),
            "baselines": [],
            "slices": "Z",
            "repeats": 1,
            "answers": {(1, 1): 1},
        },
        {
            "entries": ["111", "444"],
            "baselines": ["constant", "bipartite"],
            "capped": ["444"],
            "answers": {(a, b): 0.01 / (b - a) for b in range(11) for a in range(b)},
        },
    ],
    ids=["least", "unlike the default"],
)
def test_any_configuration_gives_a_report(tmp_path, settings):
    title = "<i>映画 $x^$"
    out = tables_of(tmp_path, title, **settings)
    drawn = figures_from("ratings", tmp_path, {"mine": title}, out)
    page = report_page([tmp_path / "section.json"], drawn, {}, {"seed": 0})
    assert page.count("<img") == len(STUDY.exhibits("figures")) == len(list(out.glob("*.pdf")))
    assert "&lt;i&gt;映画 $x^$" in page
    assert "not tested" in page
    assert ">nan<" not in page
