"""What the labeller's and the lead's routes both need."""

from itertools import pairwise
from typing import Annotated, Any, TypeVar, cast
from urllib.parse import quote

from flask import abort, current_app, request
from pydantic import BaseModel, Field, ValidationError

from trisim.core.errors import InputError
from trisim.data import names
from trisim.data.citations import COLUMNS, doi
from trisim.io.keywords import LONGEST_KEYWORD, split_keywords
from trisim.labelling.served import ServedQueue
from trisim.labelling.session import Task, highlighted
from trisim.labelling.store.records import Record

LONGEST_TYPED = 2000  # characters in a note, or in any other field of the page
_HIGHLIGHTED = 50_000  # characters of a document

Body = TypeVar("Body", bound=BaseModel)
Typed = Annotated[str, Field(max_length=LONGEST_TYPED)]


class Remarked(BaseModel):
    note: Typed | None = None  # None keeps the note as it is
    seen: str | None = None  # the note that the page had before it was edited
    reason: Typed = ""


def served() -> ServedQueue:
    return cast(ServedQueue, current_app.extensions["trisim"])


def parsed(kind: type[Body]) -> Body:
    """The request's JSON or, if it is no post, its query."""
    try:
        if request.method == "POST":
            return kind.model_validate_json(request.get_data())
        return kind.model_validate(request.args.to_dict())
    except ValidationError as error:
        first = error.errors()[0]
        abort(400, ": ".join([*map(str, first["loc"]), first["msg"]]))


def typed_keywords(text: str) -> list[str]:
    """A lone letter is refused: it is an answer that was typed while the field had the focus."""
    words = split_keywords(text)
    if not words or any(len(w) > LONGEST_KEYWORD or (len(w) == 1 and w.isascii()) for w in words):
        raise InputError(
            f"type words or phrases of 2 to {LONGEST_KEYWORD} characters, with commas between them."
        )
    return words


def marked(document: Task | Record, words: tuple[str, ...]) -> dict[str, Any]:
    """The title and the rest, each as pieces of plain text that are one of `words` or are not."""
    text, title_length = document.text, document.title_length
    positions = highlighted(text, words, 0, _HIGHLIGHTED)

    def pieces(start: int, stop: int) -> list[tuple[str, bool]]:
        inside = sorted(at for at in positions if start <= at < stop)
        edges = [start, *sorted(set(inside) ^ {at + 1 for at in inside}), stop]
        return [(text[a:b], n % 2 == 1) for n, (a, b) in enumerate(pairwise(edges))]

    rest = len(text) - len(text[title_length:].lstrip())
    return {"title": pieces(0, title_length), "text": pieces(rest, len(text))}


def linked(cells: dict[str, str]) -> list[tuple[str, str, str]]:
    """Each field's name and cell, and its address if it is a DOI."""
    found = {
        name: doi(cells[name]) for name in cells if names.plain(name) in COLUMNS["doi"].split()
    }
    return [
        (name, cell, f"https://doi.org/{quote(found[name])}" if found.get(name) else "")
        for name, cell in cells.items()
    ]


def sentence(error: Exception) -> str:
    return str(error)[:1].upper() + str(error)[1:]
