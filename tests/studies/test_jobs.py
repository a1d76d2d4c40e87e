import subprocess
import sys
from pathlib import Path

import pytest

from trisim.studies.config import Slice
from trisim.studies.jobs import built, parse


def job(sizes: list[int], files: list[Path], titles: dict[str, str], ranks: Slice) -> str:
    pass


def arguments_from(words):
    options = parse(job, words)
    kinds = job.__annotations__
    return {name: built(kind, options[name]) for name, kind in kinds.items() if name != "return"}


def test_options_are_read_as_the_parameters_are_annotated():
    words = '--sizes 3 5 --files --titles {"a":"A"} --ranks {"tasks":[1,2],"workers":[3,4]} --out x'
    expected = [[3, 5], [], {"a": "A"}, Slice(tasks=(1, 2), workers=(3, 4))]
    assert list(arguments_from(words.split()).values()) == expected


def test_the_recipe_gives_what_the_options_do_not(tmp_path, capsys):
    recipe = tmp_path / "recipe.json"
    recipe.write_text('{"code": "", "sizes": [1], "files": ["a"], "titles": {}, "out": ["x"]}')
    words = ["--recipe", str(recipe), "--sizes", "2"]
    arguments = arguments_from([*words, "--ranks", '{"tasks": "all", "workers": "all"}'])
    assert (arguments["sizes"], arguments["files"]) == ([2], [Path("a")])
    with pytest.raises(SystemExit):
        parse(job, words)
    assert "--ranks is required" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("modules", "needed"),
    [
        ("jobs ratings.evaluation ratings.scoring ordering.runs", set()),
        ("teams.trials", {"sklearn"}),  # It fits an estimator.
    ],
)
def test_the_many_short_jobs_do_without_the_slow_imports(modules, needed):
    imports = ", ".join(f"trisim.studies.{name}" for name in modules.split())
    code = f"import sys, {imports}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pandas" in loaded
    assert {"pydantic", "matplotlib", "sklearn", "pyarrow.dataset"} & set(loaded) == needed


def test_planning_needs_neither_pandas_nor_matplotlib():
    code = "import sys; from trisim.studies.config import STUDIES\n"
    code += "[study.captions for study in STUDIES.values()]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "matplotlib"} & set(loaded)
