"""What docs/cluster.md promises after a kill or a failure."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd


def kill_during(project, log, *arguments):
    """Start the workflow, and kill it and its jobs outright once a job opens `log`."""
    log.unlink()
    options = ["-s", project.code / "Snakefile", "--configfile", "my.yaml", "--cores", "1"]
    command = [sys.executable, "-m", "snakemake", *arguments, *options]
    with subprocess.Popen(
        command, cwd=project.work, stderr=subprocess.DEVNULL, start_new_session=True
    ) as run:
        while not log.exists():
            assert run.poll() is None, f"the workflow ended without writing {log}"
            time.sleep(0.005)
        os.killpg(run.pid, signal.SIGKILL)


def test_a_killed_run_finishes_with_the_same_results(project, finished):
    target = "results/ratings/mine/experiment2.parquet"
    log = project.work / "logs/ratings/mine/experiment1.log"
    project.edit("ratings/metrics.py")
    kill_during(project, log, target)

    assert "--unlock" in project.snakemake(target, "--rerun-incomplete", succeeds=False)
    project.snakemake("--unlock")
    jobs = project.jobs(target, "--rerun-incomplete")

    assert "ratings_experiment1" in jobs
    assert "ratings_split" not in jobs
    for name in target, target.replace("2", "1"):
        pd.testing.assert_frame_equal(
            *(pd.read_parquet(p.work / name) for p in (project, finished))
        )


def test_older_results_do_not_hide_a_failed_job(project):
    project.configure("ratings: {datasets: {mine: {answer: score}}}")
    output = project.snakemake(succeeds=False)
    assert "ratings.datasets.mine: my ratings.csv: no column is called 'score'" in output
    assert "Traceback" not in output
    assert "ratings_ingest" in project.jobs("results/report.html", "--dry-run")
    assert (project.work / "results/report.html").is_file()


def test_an_output_that_is_late_hides_nothing(project):
    """Snakemake erases the job's record, and so forgets why the job ran and with what."""
    target, late = "results/ratings/mine/slices.parquet", "results/ratings/mine/splits/A.parquet"
    delayed = f'[p.replace("{late}", "late.parquet") for p in options["out"]]'
    project.replace("studies/jobs.py", 'zip(options["out"],', f"zip({delayed},")
    options = ["--latency-wait", "0", "--keep-going"]
    assert "MissingOutputException" in project.snakemake(target, *options, succeeds=False)
    assert project.jobs(target, "--dry-run")["ratings_split"] == {"mine/A"}

    (project.work / "late.parquet").rename(project.work / late)
    assert not project.jobs(late, "--dry-run")
    project.configure("ratings: {slices: {A: {tasks: [1, 5]}}}")
    assert project.jobs(late, "--dry-run") == {"ratings_split": {"mine/A"}}


def test_without_snakemakes_records_nothing_passes_as_current(project):
    shutil.rmtree(project.work / ".snakemake")
    project.configure("seed: 1")
    assert "ratings_split" in project.jobs("--dry-run")
