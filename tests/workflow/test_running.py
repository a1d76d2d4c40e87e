import re
import shutil

import joblib
import pandas as pd
import pytest

from file_server import forget_pip_settings, serve
from trisim.studies.archives import sha256_of
from trisim.studies.ratings.report import STUDY


def test_a_wrong_key_is_named_before_any_job(project):
    project.configure("{figures: {dpi: 50}, ratings: {sampling: {repeets: 3}}}")
    output = project.snakemake(succeeds=False)
    assert "ratings.sampling.repeets: unknown key" in output
    assert "Traceback" not in output
    assert "rule " not in output


def test_a_download_fails_cleanly_then_works_or_comes_from_a_copy(fresh, tmp_path, monkeypatch):
    forget_pip_settings(monkeypatch)
    target, site = "results/ratings/web/ratings.parquet", tmp_path / "my copies"
    site.mkdir()
    sha256 = sha256_of(fresh.work / "my ratings.csv")
    with serve(site) as address:
        source = f"{{url: '{address}/a.csv', sha256: '{sha256}'}}"
        columns = "worker: user, task: film, answer: stars"
        fresh.configure(f"ratings: {{datasets: {{web: {{source: {source}, {columns}}}}}}}")
        output = fresh.snakemake(target, succeeds=False)
        assert f"cannot download {address}/a.csv" in output
        assert "local_copies=FOLDER" in output
        assert "Traceback" not in output
        assert not list(fresh.work.glob("resources/downloads/*"))

        shutil.copy(fresh.work / "my ratings.csv", site / "a.csv")
        assert fresh.jobs(target).keys() == {"fetch", "ratings_ingest"}

        (download,) = fresh.work.glob("resources/downloads/*")
        download.unlink()
        (site / "a.csv").rename(site / "b.csv")
        fresh.snakemake(download.relative_to(fresh.work), "--config", f"local_copies={site}")
        assert sha256_of(download) == sha256


def test_cores_are_lowered_to_the_machines(project):
    project.configure("figures: {dpi: 50}")
    output = project.snakemake("figures", "--touch", "--cores", "4096")
    assert int(re.search(r"Provided cores: (\d+)", output)[1]) <= joblib.cpu_count()


@pytest.mark.parametrize("own_limit", [[], ["--max-jobs-per-timespan", "50/1s"]])
def test_the_scheduler_starts_timers_only_for_a_limit_of_the_users_own(fresh, own_limit):
    with (fresh.code / "Snakefile").open("a") as file:
        file.write("""
import threading

class Timer(threading.Timer):
    def start(self):
        print("a timer starts")
        super().start()

threading.Timer = Timer
""")
    output = fresh.snakemake("results/ratings/mine/ratings.parquet", *own_limit)
    assert ("a timer starts" in output) == bool(own_limit)


def test_snakemakes_report_has_the_exhibits_captions(project):
    project.snakemake("--report", "all.html")
    page = (project.work / "all.html").read_text(encoding="utf-8")
    for exhibit in STUDY.exhibits("tables")[1], STUDY.exhibits("figures")[0]:
        assert f"{exhibit.title}: {STUDY.captions[exhibit.name][:15]}" in page


@pytest.mark.parametrize(
    ("target", "rules"),
    [("figures", {"ratings_figures"}), ("ratings", {"ratings_figures", "ratings_tables"})],
)
def test_named_targets(project, target, rules):
    shutil.rmtree(project.work / "results/paper1")
    assert project.jobs(target, "--dry-run").keys() == rules


def test_another_workflow_imports_this_one_as_a_module(fresh, finished):
    (fresh.work / "Snakefile").write_text(f"""
module trisim:
    snakefile: {str(fresh.code / "Snakefile")!r}
    config: config
    prefix: "study"

use rule * from trisim as trisim_*

rule ours:
    input: "study/results/ratings/mine/experiment2.parquet"
""")
    fresh.configure("ratings: {slices: {E: null}, combinations: [131], baselines: [constant]}")
    assert "trisim_ratings_experiment2" in fresh.jobs("ours")
    ours, theirs = (
        pd.read_parquet(folder / "results/ratings/mine/experiment2.parquet")
        for folder in (fresh.work / "study", finished.work)
    )
    assert [*ours.query("method == 'constant'").mae] == [*theirs.query("method == 'constant'").mae]
    assert not (fresh.work / "results").exists()
    assert "Nothing to be done" in fresh.snakemake("ours")
    assert "trisim_report_page" in fresh.jobs("trisim_all", "--dry-run")


def test_every_job_declares_what_it_needs(fresh):
    (fresh.work / "my.yaml").write_text("{}")
    jobs = re.findall(
        r"^(?:local)?(?:rule|checkpoint) \w+:\n((?: +.*\n)+)", fresh.snakemake("-n"), re.M
    )
    working = [job for job in jobs if "output:" in job]
    assert len(working) > 50
    for job in working:
        assert "benchmark:" in job and "mem_mb=" in job and "runtime=" in job, job
