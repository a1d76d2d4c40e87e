"""Run the tutorials, and write their real output into them: `python docs/make_tutorials.py`.

A `console` block's commands are run, and what they print replaces what stood under them. If the
block ends in "...", only the first lines are kept. A `yaml` block is saved as my.yaml, and a `diff`
block is applied to a copy of the checkout.
"""

import contextlib
import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from trisim.cli import main

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs/tutorials").glob("*.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
SHORT = 9  # lines


def output_of(command):
    printed = io.StringIO()
    match shlex.split(command.replace("\\\n", "")):
        case ["trisim", *arguments]:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                status = main(arguments)
            assert status == 0, printed.getvalue()
        case ["head", lines, file]:
            printed.writelines(Path(file).read_text("utf-8").splitlines(True)[: -int(lines)])
        case ["snakemake", *arguments]:  # Its log holds times and paths, so it is not shown.
            subprocess.run([sys.executable, "-m", "snakemake", *arguments], check=True)
        case _:
            raise ValueError(f"a tutorial cannot run {command!r}")
    return printed.getvalue()


def edit_a_copy(diff):
    for folder in "config", "envs", "workflow":
        shutil.copytree(ROOT / folder, folder)
    shutil.copy(ROOT / "Snakefile", ".")
    header, *lines = diff.splitlines(keepends=True)
    file = Path(header.removeprefix("---").strip())
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    source = file.read_text("utf-8")
    assert old in source
    file.write_text(source.replace(old, new), "utf-8")


def run_block(block):
    language, code = block.groups()
    if language == "console":
        shown = "".join(f"$ {line}\n{output_of(line)}" for line in COMMAND.findall(code))
        cut = "".join(shown.splitlines(keepends=True)[:SHORT]) + "...\n"
        code = cut if code.endswith("\n...\n") else shown
    elif language == "python":
        exec(code, {})
    elif language == "yaml":
        Path("my.yaml").write_text(code, "utf-8")
    elif language == "diff":
        edit_a_copy(code)
    return f"```{language}\n{code}```"


def followed(page, folder):
    """The page's text, with the output that its steps give in the empty `folder`."""
    shutil.copytree(ROOT / "examples", Path(folder, "examples"))
    with contextlib.chdir(folder):
        return BLOCK.sub(run_block, page.read_text("utf-8"))


if __name__ == "__main__":
    for page in map(Path.absolute, map(Path, sys.argv[1:] or PAGES)):
        with tempfile.TemporaryDirectory() as folder:
            page.write_text(followed(page, folder), "utf-8")
