"""Run a function as a job: `python -m trisim.studies MODULE:FUNCTION --help`.

Each parameter is an option. A DataFrame is given as a Parquet file, and the tables or texts that
the function returns are written to the files after `--out`.

Most jobs take less time than their imports. So the settings, which Snakemake has checked, arrive as
plain values, and pydantic is loaded only by the jobs that ask for one of its models.
"""

import argparse  # Click's options cannot take the list of files that a rule passes.
import gc
import inspect
import json
import logging
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args, get_origin

import pandas as pd
import pyarrow.parquet as pq

from trisim.core.errors import InputError, naming
from trisim.io.write import write_outputs


def main() -> None:
    if len(sys.argv) < 2 or ":" not in sys.argv[1]:
        sys.exit("usage: python -m trisim.studies MODULE:FUNCTION [--help]")
    function = pkgutil.resolve_name(f"trisim.studies.{sys.argv[1]}")
    gc.freeze()
    gc.enable()  # __main__.py disabled garbage collection during the imports.
    options = parse(function, sys.argv[2:])

    console = logging.StreamHandler()
    console.setLevel(logging.ERROR if options["log"] else logging.WARNING)
    files = [logging.FileHandler(options["log"], "w", encoding="utf-8")] if options["log"] else []
    logging.basicConfig(format="%(message)s", handlers=[console, *files])
    logging.captureWarnings(True)
    try:
        with naming(options["about"]):
            made = function(**{n: built(kind, options[n]) for n, kind in _kinds(function).items()})
        if made is not None:
            outputs = made if isinstance(made, tuple) else [made]
            write_outputs(dict(zip(options["out"], outputs, strict=True)))
    except InputError as error:
        logging.error("Error: %s", error)
        sys.exit(2)
    except Exception:
        logging.exception("%s failed", function.__name__)
        sys.exit(1)
    gc.freeze()  # This stops Python from collecting garbage at exit, which is slow.


def parse(function: Callable[..., object], words: list[str]) -> dict[str, Any]:
    """Return the value of each of a job's options, from the command line or the --recipe file."""
    kinds = _kinds(function)
    if inspect.signature(function).return_annotation is not None:
        kinds["out"] = list[Path]
    parser = argparse.ArgumentParser(function.__name__, description=function.__doc__)
    parser.add_argument("--log", type=Path, help="file for warnings and errors")
    parser.add_argument("--recipe", type=Path, help="JSON file with the options not given")
    parser.add_argument("--about", default="", help="the setting that an error message names")
    for name, kind in kinds.items():
        several = get_origin(kind) is list
        is_text = (get_args(kind)[0] if several else kind) in (str, Path, pd.DataFrame)
        read: Callable[[str], Any] = str if is_text else json.loads
        parser.add_argument(
            f"--{name}", type=read, nargs="*" if several else None, default=argparse.SUPPRESS
        )
    given = parser.parse_args(words)
    options = (json.loads(given.recipe.read_bytes()) if given.recipe else {}) | vars(given)
    if missing := [name for name in kinds if name not in options]:
        parser.error(f"--{missing[0]} is required")
    return options


def built(kind: Any, value: Any) -> Any:
    """Convert an option's value to the type with which the job's parameter is annotated."""
    if get_origin(kind) is list:
        return [built(get_args(kind)[0], each) for each in value]
    if kind is pd.DataFrame:
        with pq.ParquetFile(value) as file:  # pd.read_parquet would import more, and so be slower.
            return file.read(use_threads=False).to_pandas(use_threads=False)
    if isinstance(value, dict) and inspect.isclass(kind):
        return kind(**value)
    return Path(value) if kind is Path else value


def _kinds(function: Callable[..., object]) -> dict[str, Any]:
    return {name: p.annotation for name, p in inspect.signature(function).parameters.items()}


def join(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the tables of parallel jobs. Empty ones are skipped, as they have no dtypes."""
    return pd.concat([part for part in parts if len(part)] or [pd.DataFrame()])
