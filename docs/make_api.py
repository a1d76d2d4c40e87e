"""Write the API reference from the docstrings: `python docs/make_api.py`."""

import inspect
import re
import textwrap
from dataclasses import is_dataclass
from pathlib import Path

import trisim
from trisim.io.triplets import load_answers
from trisim.io.write import write_table

PAGE = Path(__file__).with_name("api.md")
PUBLIC = {f"trisim.{name}": getattr(trisim, name) for name in trisim.__all__} | {
    f"{function.__module__}.{function.__name__}": function
    for function in (load_answers, write_table)
}
HEAD = """# API reference

Made from the docstrings by `python docs/make_api.py`. The examples follow `import trisim` and
`import pandas as pd`, in a clone. A table may be a pandas, polars or Arrow table, read by the
rules in [inputs](inputs.md).
"""


def call(name, function):
    """The signature as a caller types it."""
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return f"{name}{inspect.Signature(bare)}"


def markdown(docstring):
    """Of a numpydoc string: its sections become lists, and its examples a code block."""
    text, *sections = re.split(r"\n+(\w+)\n-{3,}\n", docstring)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            text += f"\n\n```pycon\n{body}\n```"
        else:
            items = re.sub(r"(?m)^(\w[\w, ]*) : ", r"- `\1`: ", body).replace("\n    ", "\n  ")
            text += f"\n\n{title}:\n\n{items}"
    return text


def methods(cls):
    for name, member in inspect.getmembers(cls, inspect.isroutine):
        ours = (getattr(member, "__module__", None) or "").startswith("trisim")
        if ours and not name.startswith("_") and (docstring := inspect.getdoc(member)):
            yield f"- `{call(name, member)}`\n\n{textwrap.indent(markdown(docstring), '  ')}"


def reference():
    parts = [HEAD.strip()]
    for name, member in PUBLIC.items():
        parts.append(f"## {member.__name__}")
        if inspect.isfunction(member) or not issubclass(member, Exception):
            is_record = is_dataclass(member)
            parts.append(f"`{name if is_record else call(name, member)}`")
        parts.append(markdown(inspect.getdoc(member)))
        if inspect.isclass(member) and (listed := list(methods(member))):
            parts += ["Methods:", *listed]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
