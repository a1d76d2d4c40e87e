"""Only changed stages rerun. A dry run is enough unless the change passes a checkpoint."""

import os
import time

import pandas as pd

FIGURES = {"ratings_figures", "report_page"}
SIMILARITIES = {"compile_engine", "ratings_similarity", "ratings_trace"}
SCORES = {"ratings_experiment1", "ratings_experiment2", "ratings_steps"}


def ranking(project):
    return (project.work / "results/ratings/mine/ranking.txt").read_text().split()


def test_a_second_run_does_nothing_even_after_a_move(project):
    assert "Nothing to be done" in project.snakemake()


def test_a_figure_setting_reruns_only_figures(project):
    project.configure("figures: {font_size: 12}")
    assert project.jobs("--dry-run").keys() == FIGURES


def test_a_plotting_edit_reruns_only_figures(project):
    project.edit("studies/ratings/figures.py")
    assert project.jobs("--dry-run").keys() == FIGURES


def test_a_claim_edit_reruns_only_tables(project):
    project.edit("studies/ratings/claims.py")
    assert project.jobs("--dry-run").keys() == {"ratings_tables", "report_page"}


def test_a_new_slice_runs_only_its_own_jobs(project):
    project.configure("ratings: {slices: {G: {tasks: [3, 9], workers: [2, 9]}}}")
    jobs = project.jobs("--dry-run", "ratings_evaluation")
    assert jobs.pop("ratings_split") == jobs.pop("ratings_predict") == {"mine/G"}
    assert [job[:7] for job in jobs.pop("ratings_similarity")] == ["mine/G/"]
    assert jobs.keys() == {"ratings_slices", "ratings_experiment2"}


def test_a_new_combination_runs_one_similarity_batch(project):
    best = ranking(project)[:2]
    project.configure("ratings: {combinations: [111, 112, 131, 133, 444]}")
    jobs = project.jobs("ratings_evaluation")
    assert "112" in ranking(project)
    assert ranking(project)[:2] == best
    assert jobs.keys() & SIMILARITIES == {"ratings_similarity"}
    assert jobs["ratings_similarity"] == {"mine/F/1xx"}


def test_a_new_combiner_joins_the_sweep(project):
    project.edit("similarity/combiners.py", 'COMBINERS[9] = Combiner("squashed product", gain=1)')
    project.configure("ratings: {combinations: [x19, 919]}")
    jobs = project.jobs("--dry-run", "results/ratings/mine/experiment1.parquet")
    assert jobs["ratings_similarity"] >= {f"mine/F/{number}xx" for number in "123459"}


def test_experiment_2_follows_a_new_ranking(project):
    project.configure(f"ratings: {{combinations: {ranking(project)[1:]}}}")
    project.snakemake(target := "results/ratings/mine/experiment2.parquet")
    assert set(pd.read_parquet(project.work / target)["combination"]) == {*ranking(project)[:2], ""}


def test_a_predictor_edit_reruns_no_similarity(project):
    project.edit("ratings/neighbours.py")
    project.configure("ratings: {slices: {E: null}}")
    jobs = project.jobs("ratings_evaluation")
    assert jobs["ratings_predict"] == {"mine/A", "mine/F"}
    assert jobs.keys() >= SCORES
    assert not jobs.keys() & SIMILARITIES


def test_a_kernel_edit_reruns_only_predictions_and_their_scores(project):
    project.edit("ratings/kernel/factors.py")
    jobs = project.jobs("--dry-run", "results/ratings/mine/experiment1.parquet")
    assert jobs.keys() == {"ratings_predict", "ratings_experiment1"}


def test_a_metric_edit_reruns_no_similarity_and_no_prediction(project):
    project.edit("ratings/metrics.py")
    assert project.jobs("ratings_evaluation").keys() == SCORES


def test_an_engine_edit_reruns_the_sweep_but_no_split(project):
    project.edit("similarity/engine/step.py")
    jobs = project.jobs("--dry-run", "results/ratings/mine/experiment1.parquet")
    assert jobs.pop("ratings_similarity") == {"mine/F/1xx", "mine/F/4xx", "mine/F/bipartite"}
    assert jobs.keys() == {"compile_engine", "ratings_predict", "ratings_experiment1"}


def test_an_input_counts_by_its_content_and_not_by_its_date(project):
    path = project.work / "my ratings.csv"
    before = path.stat()
    os.utime(path, (time.time() + 60,) * 2)
    assert "Nothing to be done" in project.snakemake()

    path.write_text(path.read_text().replace(",3", ",4"))  # the same size, and then the same date
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    target = "results/ratings/mine/slices.parquet"
    assert project.jobs(target).keys() == {"ratings_ingest", "ratings_split", "ratings_slices"}
    assert 3 not in set(
        pd.read_parquet(project.work / "results/ratings/mine/splits/A.parquet").answer
    )
    assert "ratings_tables" in project.jobs("ratings_tables", "--dry-run")
