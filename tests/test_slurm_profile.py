"""The Slurm profile fits the workflow. Snakemake ignores a name that is not a rule's."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest
import yte

ROOT = Path(__file__).parents[1]
SOURCE = "\n".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
RULES = re.findall(r"^ *(?:rule|checkpoint) (\w+):", SOURCE, re.MULTILINE)


def profile():
    return yte.process_yaml((ROOT / "workflow/profiles/slurm/config.yaml").read_text())


@pytest.mark.parametrize("key", ["set-threads", "set-resources", "groups"])
def test_only_rules_that_exist_are_named(key):
    assert profile()[key].keys() <= set(RULES)


def test_no_rule_sets_its_own_resources():
    assert not re.search(r"^ +(resources|group):", SOURCE, re.MULTILINE)


@pytest.mark.parametrize("resource", ["mem_mb", "runtime"])
def test_every_rule_asks_for_twice_as_much_on_a_retry(resource):
    settings = profile()
    for rule in RULES:
        formula = (settings["default-resources"] | settings["set-resources"].get(rule, {}))[
            resource
        ]
        first, second = (
            eval(formula, {"input": SimpleNamespace(size_mb=3), "attempt": attempt})
            for attempt in (1, 2)
        )
        assert second == 2 * first > 0, rule


def test_the_account_and_partition_come_from_slurms_variables(monkeypatch):
    monkeypatch.setenv("SBATCH_ACCOUNT", "2027-1")  # text, though it looks like a subtraction
    monkeypatch.delenv("SBATCH_PARTITION", raising=False)
    defaults = profile()["default-resources"]
    assert eval(defaults["slurm_account"]) == "2027-1"
    assert "slurm_partition" not in defaults
