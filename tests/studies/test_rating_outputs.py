import numpy as np
import pandas as pd
import pytest
from scipy import stats

from made_up_results import like_the_paper, write_results
from study_outputs import figures_from, results_from, tables_from
from trisim.studies.ratings import claims, figures, published
from trisim.studies.ratings.report import STUDY
from trisim.studies.report.content import Verdict
from trisim.studies.report.page import write_report

FIVE = published.BEST_FIVE
CHECKS = [check for topic in STUDY.topics for check in topic.checks()]


def results_of(tmp_path, **settings):
    write_results(tmp_path / "mine", **settings)
    return results_from("ratings", tmp_path, {"mine": "Mine"})[0]


def tables_of(tmp_path, title="Mine", **settings):
    write_results(tmp_path / "mine", **settings)
    tables_from("ratings", tmp_path, {"mine": title}, tmp_path / "paper1")
    return tmp_path / "paper1"


def test_every_claim_holds_on_results_like_the_papers(tmp_path):
    results = results_of(tmp_path)
    assert [check.decide(results)[0] for check in CHECKS] == [Verdict.HELD] * len(CHECKS)


def test_every_claim_fails_on_contrary_results(tmp_path):
    def contrary(entry, _):
        if not entry.isdigit():
            return 1.0 if entry == "kernel" else 0.6
        worker, task, answer = map(int, entry)
        return 0.8 + 0.02 * task + 0.004 * answer - 0.0001 * worker

    answers = {(a, b): b - a for a, b in published.ANSWERS}
    results = results_of(tmp_path, mae=contrary, answers=answers)
    assert [check.decide(results)[0] for check in CHECKS] == [Verdict.FAILED] * len(CHECKS)


def test_a_lead_without_an_interval_is_within_noise(tmp_path):
    results = results_of(tmp_path, repeats=1)
    assert claims.beat("pearson", results, FIVE)[0] == Verdict.WITHIN_NOISE
    assert claims.gain_largest_when_sparse(results, FIVE)[0] == Verdict.WITHIN_NOISE


def test_a_loss_on_one_slice_is_not_a_clean_win(tmp_path):
    def mae(entry, name):
        return 0.6 if (entry, name) == ("pearson", "B") else like_the_paper(entry, name)

    verdict, evidence = claims.beat("pearson", results_of(tmp_path, mae=mae), FIVE)
    assert verdict == Verdict.PARTLY
    assert "20 of 25 comparisons won, 5 lost" in evidence


def test_a_win_on_one_slice_and_level_elsewhere_is_not_a_partial_win(tmp_path):
    def mae(entry, name):
        return 0.8 if (entry, name) == ("constant", "B") else 0.7

    results = results_of(tmp_path, mae=mae, noise=0.001)
    assert claims.beat("constant", results, FIVE)[0] == Verdict.FAILED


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
    assert verdict == Verdict.HELD
    assert "(1,3,1): 5 of 5. The correlation with the paper's ten values is 1.00." in evidence
    assert evidence.endswith("): 0 of 5.")
    verdict, evidence = claims.ON_SLICES[1].decide(results)
    assert verdict == Verdict.HELD
    assert evidence.endswith("own best combinations: did not hold.")


def test_a_method_has_one_colour_in_every_figure(tmp_path):
    study, colours = [results_of(tmp_path)], {}
    for draw in (figures.methods_by_slice, figures.kernel_ablation, figures.convergence):
        for axes in draw(study).axes:
            for handle, name in zip(*axes.get_legend_handles_labels(), strict=True):
                line = handle[0] if isinstance(handle, tuple) else handle
                method = name.replace("\n", " ").removesuffix(" winner")
                method = method.split(" in the ")[0].split(", best on ")[0]
                colours.setdefault(method, set()).add(line.get_color())
    assert {"(1,3,1)", "Constant similarity", "Cosine kernels"} <= colours.keys()
    assert {len(used) for used in colours.values()} == {1}
    assert len(set.union(*colours.values())) == len(colours)


def test_nearly_equal_similarities_get_nearly_one_colour(tmp_path):
    answers = {pair: 0.635 + 0.001 * place for place, pair in enumerate(published.ANSWERS)}
    theirs, ours, _ = figures.answer_similarity([results_of(tmp_path, answers=answers)]).axes
    used = [
        mesh.norm(mesh.get_array().compressed())
        for mesh in (*theirs.collections, *ours.collections)
    ]
    assert np.ptp(used[0]) > 0.4 and np.ptp(used[1]) < 0.02


def test_flat_answer_similarity_supports_nothing(tmp_path):
    results = results_of(tmp_path, answers=dict.fromkeys(published.ANSWERS, 0.0))
    assert claims.neighbours_most_alike(results)[0] == Verdict.FAILED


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
    assert len(list(out.iterdir())) == 3 * len(STUDY.tables)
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
    write_report([tmp_path / "section.json"], drawn, {"seed": 0}, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<img") == len(STUDY.figures) == len(list(out.glob("*.pdf")))
    assert "&lt;i&gt;映画 $x^$" in page
    assert "not tested" in page
    assert ">nan<" not in page
