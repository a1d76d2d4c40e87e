import os

import pytest

from trisim.core.registry import LazyModule
from trisim.studies import hashes
from trisim.studies.archives import sha256_of

FILES = {
    "stage.py": """
from trisim.parts import helper, config
import trisim.whole
if TYPE_CHECKING:
    import trisim.typed
else:
    typed = LazyModule("trisim.typed")
""",
    "parts/__init__.py": "",
    "parts/helper.py": "def f():\n try: pass\n except OSError:\n  from .deep import X\n",
    "parts/deep.py": "import trisim.stage\n",
    "parts/config.py": "",
    "parts/unused.py": "",
    "whole.py": "",
    "method.py": "",
    "typed.py": "",
    "page.jinja": "",
}
LEFT_OUT = {"parts/config.py", "parts/unused.py", "typed.py"}


@pytest.mark.parametrize("edited", FILES)
def test_only_the_files_that_a_stage_runs_count(tmp_path, monkeypatch, edited):
    found, method = [], LazyModule("trisim.method")

    def load():
        return method.run

    load.__module__ = "trisim.whole"
    for name, files in ("before", FILES), ("after", FILES | {edited: FILES[edited] + "X = 1\n"}):
        (tmp_path / name / "parts").mkdir(parents=True)
        for path, content in files.items():
            (tmp_path / name / path).write_text(content)
        monkeypatch.setattr(hashes, "PACKAGE", tmp_path / name)
        found.append(hashes.source_hash("stage", [load], files=["*.jinja"]))
    assert (found[0] == found[1]) == (edited in LEFT_OUT)


def test_a_misspelt_module_is_refused():
    with pytest.raises(ModuleNotFoundError, match=r"trisim\.studies\.fetsh"):
        hashes.source_hash("studies.fetsh")


def test_an_input_is_read_again_only_when_it_may_have_changed(tmp_path, monkeypatch):
    path, other, reads = tmp_path / "a.csv", tmp_path / "b.csv", []
    monkeypatch.setattr(hashes, "sha256_of", lambda file: reads.append(file) or sha256_of(file))
    for file, text in (path, "old"), (other, "new"):
        file.write_text(text)
        os.utime(file, (1, 1))

    def reads_in_two_runs():
        reads.clear()
        assert {hashes.content_hash(path, tmp_path / "memory") for _ in "12"} == {sha256_of(path)}
        return len(reads)

    assert reads_in_two_runs() == 2  # it is too new to trust
    monkeypatch.setattr(hashes, "SETTLED_SECONDS", -1)
    assert reads_in_two_runs() == 1
    assert reads_in_two_runs() == 0
    other.replace(path)
    assert reads_in_two_runs() == 1
