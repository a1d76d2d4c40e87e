import subprocess

import pytest

from tiny_studies import write_tiny_studies

pytestmark = pytest.mark.deployed

SITE = {"SBATCH_ACCOUNT": "my-lab", "SBATCH_PARTITION": "test"}
# The test cluster keeps no accounts, and has few real cores.
ON_SLURM = """run --configfile my.yaml --profile slurm --jobs 4 --slurm-status-command squeue
    --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1"""


def submitted(folder, *fields):
    """These squeue fields of each job that ran in the folder, oldest first."""
    columns = "|".join(["%Z", *fields])
    command = ["squeue", "--states=all", "--noheader", "--sort=i", f"--format={columns}"]
    rows = (line.split("|") for line in subprocess.check_output(command, text=True).splitlines())
    return [tuple(values) for place, *values in rows if place == str(folder)]


def tables(folder):
    paths = folder.glob("results/paper*/**/*.csv")
    return {path.relative_to(folder): path.read_text() for path in paths}


@pytest.mark.xdist_group("local_run")
def test_slurm_gives_the_tables_of_a_local_run(trisim, folder, local_run):
    write_tiny_studies(folder)
    trisim(folder, *ON_SLURM.split(), **SITE)

    assert tables(folder) == tables(local_run) != {}
    assert set(submitted(folder, "%T", "%a", "%P")) == {("COMPLETED", "my-lab", "test")}
    assert len(submitted(folder)) < len(list(folder.glob("logs/**/*.log"))), "nothing was grouped"


def test_a_failing_job_is_retried_with_more_and_then_reported(trisim, folder):
    write_tiny_studies(folder)
    (folder / "my ratings.csv").write_text("user,film,score\n1,2,3\n")
    target = "results/ratings/mine/ratings.parquet"
    output = trisim(folder, *ON_SLURM.split(), "--retries=1", "--", target, succeeds=False)

    assert "ratings_ingest" in output.partition("Error in")[2]
    assert "slurm_logs" in output.rpartition("Error in group")[2]
    assert "no column" in (folder / "logs/ratings/mine/ingest.log").read_text()
    assert not (folder / target).exists()
    assert submitted(folder, "%T", "%P", "%m", "%l") == [
        ("FAILED", "other", "1000M", "20:00"),
        ("FAILED", "other", "2000M", "40:00"),
    ]
