"""Tasks in the form that each crowd platform imports."""

import html
import json
import re
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from trisim.io.write import to_csv


class Upload(NamedTuple):
    suffix: str
    write: Callable[[pd.DataFrame], str]


def _toloka(tasks: pd.DataFrame) -> str:
    """Toloka refuses any other header, and has no sure way to write a line break."""
    return to_csv(tasks.replace(r"[\t\r\n]+", " ", regex=True).add_prefix("INPUT:"), separator="\t")


def _label_studio(tasks: pd.DataFrame) -> str:
    """Its CSV import would turn the id 007 into 7."""
    data = [{"data": task} for task in tasks.to_dict("records")]
    return json.dumps(data, ensure_ascii=False, indent=1) + "\n"


def _mechanical_turk(tasks: pd.DataFrame) -> str:
    """Turkle imports this format, and pastes each cell into the task's HTML as it is."""

    def as_html(text: str) -> str:
        # Escaping a formula's first character spares the apostrophe, which workers would see.
        escaped = re.sub("^[-=+@']", lambda found: f"&#{ord(found[0])};", html.escape(text))
        return "<br>".join(escaped.splitlines())

    return to_csv(tasks.map(as_html))


UPLOADS = {
    "toloka": Upload(".tsv", _toloka),
    "label-studio": Upload(".json", _label_studio),
    "mturk": Upload(".csv", _mechanical_turk),
}
