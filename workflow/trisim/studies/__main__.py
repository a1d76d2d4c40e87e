"""Run a function as a job: `python -m trisim.studies MODULE:FUNCTION --help`.

Most jobs take less time than their imports. So the settings, which Snakemake has checked, arrive as
plain values, and pydantic is loaded only by the jobs that ask for one of its models.
"""

import argparse  # not click, whose options cannot take a rule's list of files
import gc
import inspect
import json
import logging
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args, get_origin

from trisim.core.errors import InputError


def main() -> None:
    if len(sys.argv) < 2 or ":" not in sys.argv[1]:
        sys.exit("usage: python -m trisim.studies MODULE:FUNCTION [--help]")
    gc.disable()  # imports leave no garbage, and looking for it takes a sixth of their time
    function = pkgutil.resolve_name(f"trisim.studies.{sys.argv[1]}")
    gc.freeze()
    gc.enable()
    log, arguments = parse(function, sys.argv[2:])

    console = logging.StreamHandler()
    console.setLevel(logging.ERROR if log else logging.WARNING)
    files = [logging.FileHandler(log, "w", encoding="utf-8")] if log else []
    logging.basicConfig(format="%(message)s", handlers=[console, *files])
    logging.captureWarnings(True)
    try:
        function(**arguments)
    except InputError as error:
        logging.error("Error: %s", error)
        sys.exit(2)
    except Exception:
        logging.exception("%s failed", function.__name__)
        sys.exit(1)
    gc.freeze()  # spares the exit a walk through what the job has imported


def parse(function: Callable[..., None], words: list[str]) -> tuple[Path | None, dict[str, Any]]:
    """The log, and the function's arguments: each from its option, or else from the recipe."""
    kinds = {name: p.annotation for name, p in inspect.signature(function).parameters.items()}
    parser = argparse.ArgumentParser(function.__name__, description=function.__doc__)
    parser.add_argument("--log", type=Path, help="file for warnings and errors")
    parser.add_argument("--recipe", type=Path, help="JSON file with the options not given")
    for name, kind in kinds.items():
        several = get_origin(kind) is list
        is_text = (get_args(kind)[0] if several else kind) in (str, Path)
        read: Callable[[str], Any] = str if is_text else json.loads
        parser.add_argument(
            f"--{name}", type=read, nargs="*" if several else None, default=argparse.SUPPRESS
        )
    options = parser.parse_args(words)
    values = (json.loads(options.recipe.read_bytes()) if options.recipe else {}) | vars(options)
    if missing := [name for name in kinds if name not in values]:
        parser.error(f"--{missing[0]} is required")
    return options.log, {name: _built(kind, values[name]) for name, kind in kinds.items()}


def _built(kind: Any, value: Any) -> Any:
    if get_origin(kind) is list:
        return [_built(get_args(kind)[0], each) for each in value]
    if isinstance(value, dict) and inspect.isclass(kind):
        return kind(**value)
    return Path(value) if kind is Path else value


if __name__ == "__main__":
    main()
