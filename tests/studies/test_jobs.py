import subprocess
import sys
from pathlib import Path

import pytest

from trisim.studies.__main__ import parse
from trisim.studies.ratings.config import Slice


def job(sizes: list[int], files: list[Path], titles: dict[str, str], ranks: Slice, out: Path):
    pass


def test_options_are_read_as_the_parameters_are_annotated():
    words = '--sizes 3 5 --files --titles {"a":"A"} --ranks {"tasks":[1,2],"workers":[3,4]} --out x'
    expected = [[3, 5], [], {"a": "A"}, Slice(tasks=(1, 2), workers=(3, 4)), Path("x")]
    assert list(parse(job, words.split())[1].values()) == expected


def test_the_recipe_gives_what_the_options_do_not(tmp_path, capsys):
    recipe = tmp_path / "recipe.json"
    recipe.write_text('{"code": "", "sizes": [1], "files": ["a"], "titles": {}, "out": "x"}')
    words = ["--recipe", str(recipe), "--sizes", "2"]
    _, arguments = parse(job, [*words, "--ranks", '{"tasks": "all", "workers": "all"}'])
    assert (arguments["sizes"], arguments["files"]) == ([2], [Path("a")])
    with pytest.raises(SystemExit):
        parse(job, words)
    assert "--ranks is required" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("modules", "needed"),
    [
        ("join ratings.evaluation ratings.slices ratings.whole ordering.runs", set()),
        ("teams.similarities", {"sklearn"}),  # It fits an estimator.
    ],
)
def test_the_many_short_jobs_do_without_the_slow_imports(modules, needed):
    imports = ", ".join(f"trisim.studies.{name}" for name in modules.split())
    code = f"import sys, {imports}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pandas" in loaded
    assert {"pydantic", "matplotlib", "sklearn", "pyarrow.dataset"} & set(loaded) == needed
