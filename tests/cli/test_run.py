import subprocess
import sys

import pytest

from trisim.cli import main, run

PROFILE, DEFAULTS = str(run.ROOT / "workflow/profiles/slurm"), str(run.ROOT / "config/config.yaml")


@pytest.fixture(autouse=True)
def _empty_folder_with_the_plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "settings"))
    monkeypatch.setattr(run, "find_spec", lambda name: object())


def passed_on(line):
    return list(run.with_bundled_files(line.split()))


@pytest.mark.parametrize("name", ["config", "config.yaml", "config/config.yaml"])
def test_a_bundled_config_file_is_found_by_name(name):
    assert passed_on(f"--configfile my.yaml {name}") == ["--configfile", "my.yaml", DEFAULTS]
    assert passed_on(f"--configfile={name}") == [f"--configfile={DEFAULTS}"]


@pytest.mark.parametrize("name", ["slurm", "workflow/profiles/slurm", "workflow/profiles/slurm/"])
def test_the_bundled_profile_is_found_by_name(name):
    assert passed_on(f"--profile {name} slurm") == ["--profile", PROFILE, "slurm"]


def test_other_arguments_are_untouched():
    line = "config --executor slurm -c1 --config a=config --profile mine --configfile gone -- x"
    assert passed_on(line) == line.split()


@pytest.mark.parametrize("folder", ["slurm", "settings/snakemake/slurm"])
def test_the_users_own_files_come_first(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    (tmp_path / folder / "config.yaml").touch()
    (tmp_path / "config.yaml").touch()
    line = "--profile slurm --configfile config.yaml"
    assert passed_on(line) == line.split()


def test_a_missing_plugin_is_named(monkeypatch, capsys):
    monkeypatch.setattr(run, "find_spec", lambda name: None)
    assert main(["run", "--profile", "slurm"]) == 2
    assert "pip install snakemake-executor-plugin-slurm" in capsys.readouterr().err


def test_windows_is_told_what_to_use(monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(run.platform, "system", lambda: "Windows")
    assert main(["run", "--cores", "1"]) == 2
    assert "Install trisim in WSL" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
    assert main(["run", "--help"]) == 0


def test_snakemake_gets_the_flags_and_gives_the_status():
    command = [sys.executable, "-m", "trisim.cli", "run", "--dry-run", "--config", "sed=1"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 2
    assert "sed: unknown key" in finished.stderr
