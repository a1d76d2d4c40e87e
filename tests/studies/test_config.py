import re
import runpy
from pathlib import Path

import jsonschema
import pytest
import yaml

from trisim.core.errors import InputError
from trisim.studies.config import load_config, merged

ROOT = Path(__file__).parents[2]
DEFAULTS = ROOT / "config/config.yaml"
SCHEMA = ROOT / "workflow/schemas/config.schema.yaml"


def load(overrides="{}"):
    return load_config(merged(DEFAULTS, yaml.safe_load(overrides), []))


def test_the_defaults_are_the_papers_protocol():
    ratings = load().ratings
    assert len(ratings.combinations) == 125
    assert ratings.comparison_slices == [*"ABCDE"]
    assert (ratings.ranking_slice, ratings.top, ratings.sampling.repeats) == ("F", 5, 5)


def test_patterns_expand_without_repeats():
    ratings = load("ratings: {combinations: [444, 13x, '131']}").ratings
    assert ratings.combinations == ["131", "132", "133", "134", "135", "444"]


@pytest.mark.parametrize("nothing", ["null", "'null'", "false"])
def test_a_default_is_dropped_from_a_file_or_the_command_line(nothing):
    ratings = load(f"ratings: {{datasets: {{insteval: {nothing}}}}}").ratings
    assert list(ratings.datasets) == ["movielens"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("sead: 1", "sead: unknown key"),
        ("figures: {dpi: high}", "figures.dpi"),
        ("ratings: {sampling: {test_share: 1}}", "ratings.sampling.test_share"),
        ("ratings: {combinations: [191]}", "ratings.combinations: .*'191'"),
        ("teams: {combinations: [191]}", "teams.combinations: .*'191'"),
        ("ratings: {baselines: [svd]}", "no baseline 'svd'; choose from pearson"),
        ("ratings: {slices: {A: {tasks: [9, 1]}}}", "ratings.slices.A.tasks"),
        ("ratings: {slices: {A: most}}", "ratings.slices.A.tasks"),
        ("ratings: {slices: {2023_02: all}}", "read a name as 202302; put it in quotes"),
        ("ratings: {solver: {decay: [0.8, 0.8]}}", "ratings.solver.decay"),
        ("ratings: {whole: {full_size: {count: 5}}}", "give everyone a rating"),
        ("{ratings: null, teams: null, ordering: null}", "keep at least one study"),
        ("ratings: {slices: {F: null}}", "ranking_slice 'F'"),
        ("ratings: {datasets: {movielens: null, insteval: null}}", "datasets is empty"),
        ("ratings: {datasets: {a/b: {source: x.csv}}}", "ratings.datasets.a/b"),
        ("ratings: {datasets: {mine: {source: absent.csv}}}", "no file .*absent.csv"),
        ("ratings: {datasets: {mine: {source: .}}}", "Zip the folder"),
        ("ratings: {datasets: {mine: {source: {package: a==1}}}}", "mine.source: .* sha256"),
        ("ratings: {datasets: {insteval: {source: {path: x}}}}", "exactly one of"),
    ],
)
def test_a_fault_is_named(overrides, message):
    with pytest.raises(InputError, match=message):
        load(overrides)


def test_an_added_data_set_does_not_change_whose_ranking_the_teams_use():
    values = yaml.safe_load(DEFAULTS.read_text())
    datasets = values["ratings"]["datasets"]
    values["ratings"]["datasets"] = {"added": datasets["insteval"], **datasets}
    assert load_config(values).ratings.main_dataset == "movielens"
    assert load("ratings: {datasets: {movielens: null}}").ratings.main_dataset == "insteval"


def test_text_is_kept_as_it_was_written(tmp_path):
    text = """
    ratings:
      datasets:
        2023_02: &mine {source: a.csv, title: 1.10, worker: no, task: 010, round_up: yes}
        2024-01-31: {<<: *mine, answer: 12:30}
        insteval: no
      combinations: [111]
    ordering: {datasets: {ship: {features: [007, on]}}}
    """
    (tmp_path / "my.yaml").write_text(text)
    values = merged(DEFAULTS, yaml.safe_load(text), [tmp_path / "my.yaml"])
    config = load_config(values, find_files=False)
    _, first, second = config.ratings.datasets.values()
    assert list(config.ratings.datasets) == ["movielens", "2023_02", "2024-01-31"]
    assert (first.title, first.worker, first.task, first.round_up) == ("1.10", "no", "010", True)
    assert second == first.model_copy(update={"answer": "12:30"})
    assert config.ordering.datasets["ship"].features == ("007", "on")


def test_the_schema_is_current():
    expected = runpy.run_path(ROOT / "docs/make_schema.py")["render"]()
    assert SCHEMA.read_text() == expected, "run `python docs/make_schema.py`"


def test_the_schema_takes_the_documented_files_and_refuses_a_wrong_one():
    validator = jsonschema.Draft202012Validator(yaml.safe_load(SCHEMA.read_text()))
    pages = (ROOT / name for name in ("config/README.md", "docs/configuration.md"))
    examples = [e for page in pages for e in re.findall(r"(?s)```yaml(.*?)```", page.read_text())]
    for text in *examples, *(path.read_text() for path in ROOT.glob("config/*.yaml")):
        validator.validate(yaml.safe_load(text))
    assert validator.is_valid({"ratings": {"slices": {"A": "all", "B": {"tasks": "all"}}}})
    assert not validator.is_valid({"ratings": {"sampling": {"repeets": 3}}})
    assert not validator.is_valid({"figures": {"dpi": 0}})
