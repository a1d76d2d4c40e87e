"""The compiled code's cache gives no wrong result and stops nothing."""

import gc
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from trisim.core import jit, progress

FILES = {
    "__init__.py": "",
    "constants.py": "FACTOR = 2\n",
    "between.py": "from sample.constants import (\n    FACTOR,\n)\n",
    "other.py": "",
    "loop.py": "from sample import between\nfrom trisim.core.jit import compiled\n"
    "@compiled\ndef scale(x):\n    return x * between.FACTOR\n",
}


def write(path, text):
    path.write_text(text)
    os.utime(path, (1, 1))  # neither the time nor the size gives an edit away


@pytest.fixture
def package(tmp_path, monkeypatch):
    (folder := tmp_path / "sample").mkdir()
    for name, text in FILES.items():
        write(folder / name, text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(jit.config, "CACHE_DIR", "")
    return folder


def fresh():
    """`scale`, as a new process would import it."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
        del sys.modules[name]
    jit._sources.cache_clear()
    jit._file.cache_clear()
    jit._read.cache_clear()
    return importlib.import_module("sample.loop").scale


def run(x=3):
    """The result, and whether the code came from the cache."""
    scale = fresh()
    return scale(x), bool(scale.stats.cache_hits)


def kept(package):
    return sorted(package.glob("__pycache__/*"))


def test_an_edit_to_any_module_that_is_used_recompiles(package):
    assert [run(), run()] == [(6, False), (6, True)]
    write(package / "other.py", "UNUSED = 1\n")
    assert run() == (6, True)
    write(package / "constants.py", "FACTOR = 5\n")
    assert [run(), run()] == [(15, False), (15, True)]
    assert len(kept(package)) == 1


@pytest.mark.parametrize("terminal", [True, False])
def test_a_terminal_is_told_once_of_compiling(package, terminal, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.delitem(sys.modules, "curses", raising=False)
    progress.notice.cache_clear()
    run(3), run(0.25)
    assert capsys.readouterr().err.count("Compiling") == terminal
    progress.notice.cache_clear()
    run(3)
    assert not capsys.readouterr().err
    assert gc.isenabled()


def test_code_imported_before_an_edit_is_not_kept_under_the_new_source(package):
    fresh()
    (package / "constants.py").write_text("FACTOR = 5\n")
    jit._read.cache_clear()
    assert importlib.reload(sys.modules["sample.loop"]).scale(3) == 6
    assert not kept(package)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"\x7fELF", b"\0\0\0\0") + b"\0",
    ],
)
def test_a_damaged_file_is_replaced(package, damage):
    run()
    (file,) = kept(package)
    file.write_bytes(damage(file.read_bytes()))
    assert [run(), run()] == [(6, False), (6, True)]


def test_a_file_under_the_wrong_name_is_not_used(package):
    run(3), run(0.25)
    shutil.copy(*kept(package))
    assert [run(3)[0], run(0.25)[0]] == [6, 0.5]


def test_a_full_disk_stops_nothing_and_leaves_nothing(package, monkeypatch):
    def fill(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert run() == (6, False)
    assert not kept(package)


def test_processors_that_compile_at_once_each_get_their_own_code(package):
    program = "from sample.loop import scale; print(scale(3), len(scale.stats.cache_hits))"
    environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}

    def race():
        started = [
            subprocess.Popen(
                [sys.executable, "-Bc", program],
                cwd=package.parent,
                env=environment | processor,
                stdout=subprocess.PIPE,
                text=True,
            )
            for processor in ({}, {"NUMBA_CPU_NAME": "generic"})
        ]
        return [process.communicate()[0] for process in started]

    assert race() == ["6 0\n"] * 2
    kept(package)[0].unlink()  # the other's file is no substitute
    assert sorted(race()) == ["6 0\n", "6 1\n"]


def test_loaded_code_allocates_and_raises_without_the_compiler(package):
    loop = "import numpy\nfrom trisim.core.jit import compiled\n@compiled\n"
    write(package / "loop.py", loop + "def scale(x):\n    return numpy.arange(3) + numpy.ones(x)\n")
    fresh()(3)
    program = (
        "import sys; from sample.loop import scale\n"
        "print(scale(3), 'numba.np.arraymath' in sys.modules); scale(-1)"
    )
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    done = subprocess.run(
        [sys.executable, "-Bc", program], cwd=package.parent, env=environment, capture_output=True
    )
    assert done.stdout.strip() == b"[1. 2. 3.] False"
    assert b"ValueError: negative dimensions" in done.stderr
