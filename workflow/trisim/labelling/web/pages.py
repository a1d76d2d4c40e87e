"""The routes of the labeller's page, the lead's page and the list of documents.

Repeating a labeller's request is harmless. The reply tells the page what to show next.
"""

from collections.abc import Callable
from inspect import signature
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal, cast
from urllib.parse import quote, urlencode

from flask import Blueprint, current_app, g, jsonify, render_template, request, send_file
from pydantic import Field, TypeAdapter, validate_call
from werkzeug import Response
from werkzeug.local import LocalProxy

from trisim.core.errors import InputError
from trisim.core.wording import count
from trisim.data import names
from trisim.data.citations import COLUMNS, doi
from trisim.io.keywords import LONGEST_KEYWORD, split_keywords
from trisim.labelling.browse import Filter
from trisim.labelling.files import Export
from trisim.labelling.served import ServedQueue
from trisim.labelling.session import RENEWAL_SECONDS, Task, highlighted
from trisim.labelling.store.records import Record
from trisim.labelling.store.votes import Outcome
from trisim.ordering.keywords import normalise

LONGEST_TYPED = 2000  # characters in a note, or in any other field of the page
_JSON_OBJECT = TypeAdapter(dict[str, Any])

Typed = Annotated[str, Field(max_length=LONGEST_TYPED)]
LoanNumber = Annotated[int, Field(gt=0, lt=2**63)]
View = Callable[..., Any]

queue = cast(ServedQueue, LocalProxy(lambda: current_app.extensions["trisim"]))
shared = Blueprint("shared", __name__, url_prefix="/<token>")
labeller = Blueprint("labeller", __name__, url_prefix="/<token>")
lead = Blueprint("lead", __name__, url_prefix="/<token>/lead")


def route(blueprint: Blueprint, method: str = "POST") -> Callable[[View], View]:
    """Make a function a route at its own name, with arguments from the JSON body or the query.

    The arguments are checked against the function's type hints, and unknown ones are ignored.
    """

    def register(function: View) -> View:
        checked, wanted = validate_call(function), signature(function).parameters

        def view() -> Any:
            body = request.get_data() or "{}"
            sent = _JSON_OBJECT.validate_json(body) if method == "POST" else request.args
            return checked(**{name: sent[name] for name in wanted if name in sent})

        blueprint.add_url_rule(f"/{function.__name__}", function.__name__, view, methods=[method])
        return function

    return register


@shared.get("/")
def home() -> str:
    if g.is_lead:
        status = queue.status(*_target())
        return render_template("lead.html", queue=queue, status=status, **queue.settings())
    suggested = list(queue.suggested(g.worker).items())
    return render_template("labeller.html", suggested=suggested, renewal=RENEWAL_SECONDS)


@shared.get("/documents")
def documents() -> str:
    """The lead's list of all documents, or a labeller's list of their own answers."""
    wanted = Filter.model_validate(request.args.to_dict())
    return render_template(
        "documents.html",
        wanted=wanted,
        query=urlencode({name: value for name, value in request.args.items() if name != "start"}),
        found=queue.listing(wanted, g.worker),
        status=None if g.is_lead else queue.status(),
        **queue.settings(),
    )


@route(shared)
def change(
    id: str,
    outcome: Outcome | None = None,
    note: Typed | None = None,
    reason: Typed = "",
    seen: str | None = None,
) -> str:
    queue.session(g.worker).change(id, outcome, note, reason, seen)
    return _card(id)


@route(labeller)
def task() -> dict[str, Any]:
    session, problem, shown = queue.session(g.worker), "", None
    try:
        current = session.advance()
    except InputError as error:  # such as when the ranking method needs keywords and has none
        current, problem = None, sentence(error)
    progress, last = session.progress(), session.last()
    if current:
        shown = {"loan": current.loan, "id": current.id, "note": current.note}
        shown |= {"fields": linked(current.fields), **marked(current, progress.keywords)}
    return {
        "task": shown,
        "problem": problem,
        "last": last and {"loan": last.loan, "id": last.id, "outcome": last.outcome},
        "question": progress.question,
        "reasons": list(progress.reasons.items()),
        "documents": progress.documents,
        "labelled": progress.labelled,
        "answered": progress.outcomes["yes"] + progress.outcomes["no"],
        "skipped": progress.outcomes["skip"],
    }


@route(labeller)
def answer(
    loan: LoanNumber,
    outcome: Outcome,
    id: str | None = None,
    note: Typed | None = None,
    reason: Typed = "",
    seen: str | None = None,
) -> Response:
    """Save an answer, and reply with the next task.

    If one person is labelling, the model is refitted before the reply. If several are taking turns,
    it is refitted after the reply.
    """
    session, in_company = queue.session(g.worker), queue.take_turn(g.worker)
    saved = session.answer(loan, outcome, note, reason, id=id, seen=seen, hurry=in_company)
    response = jsonify(saved=saved, **task())
    if in_company:
        response.call_on_close(queue.refit)
    return response


@route(labeller)
def undo(loan: LoanNumber, id: str | None = None) -> Response:
    return jsonify(saved=queue.session(g.worker).undo(loan, id), **task())


@route(labeller)
def suggest(keywords: Typed, withdraw: bool = False) -> dict[str, Any]:
    words = [keywords] if withdraw else _typed_keywords(keywords)
    queue.suggest(g.worker, words, stands=not withdraw)
    own, typed = queue.suggested(g.worker), set(map(normalise, words))
    removed = [word for word in own if not own[word] and normalise(word) in typed]
    return {"suggested": list(own.items()), "removed": removed}


@route(lead)
def settings(question: Typed, reasons: Typed, show: tuple[str, ...] = ()) -> str:
    queue.configure(show=show, reasons=reasons.splitlines())
    queue.question = question
    return "Saved."


@route(lead)
def link(name: Typed) -> str:
    return f"Made a link for {queue.make_link(name)}."


@route(lead)
def revoke(name: Typed) -> str:
    queue.revoke_link(name)
    return f"Revoked the link of {name}. A new link for that name continues their work."


@route(lead)
def add(name: Typed) -> str:
    _, added = queue.add(keywords=_typed_keywords(name))
    return f"Added {count(added, 'new keyword')}."


@route(lead)
def remove(name: Typed) -> str:
    queue.remove([name])
    return f"Removed {name}."


@route(lead)
def part(name: Typed) -> str:
    shown, _ = queue.card(name, g.worker).records[0]
    queue.part(name)
    return _card(shown.id)


@route(lead, "GET")
def report() -> Response:
    page = queue.report(*_target()).encode()
    return send_file(BytesIO(page), as_attachment=True, download_name="report.html")


@route(lead, "GET")
def export(
    rows: Export = "labels", format: Literal["csv", "xlsx", "parquet", "ris"] = "csv"
) -> Response:
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{rows}.{format}")
        try:
            queue.write_export(path, rows)
        except InputError as error:  # such as a text too long for Excel
            raise InputError(str(error).removeprefix(f"{path}: ")) from None
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)


def _card(id: str) -> str:
    """Render a document's answers and notes again, after an action has changed them."""
    return render_template("card.html", card=queue.card(id, g.worker), **queue.settings())


def _target() -> list[float]:
    """Read the target recall and confidence from the query, and convert them from percentages."""
    return [round(request.args.get(n, 95.0, float) / 100, 8) for n in ("recall", "confidence")]


def _typed_keywords(text: str) -> list[str]:
    """Split typed keywords. A lone letter is refused, as it was probably meant as an answer key."""
    words = split_keywords(text)
    if not words or any(len(w) > LONGEST_KEYWORD or (len(w) == 1 and w.isascii()) for w in words):
        raise InputError(
            f"type words or phrases of 2 to {LONGEST_KEYWORD} characters, with commas between them."
        )
    return words


def marked(document: Task | Record, words: tuple[str, ...]) -> dict[str, Any]:
    """Split a document into its title and its remaining text, with the `words` highlighted."""
    text, title_length = document.text, document.title_length
    rest = len(text) - len(text[title_length:].lstrip())
    title = highlighted(text, words, 0, title_length)
    return {"title": title, "text": highlighted(text, words, rest, len(text))}


def linked(cells: dict[str, str]) -> list[tuple[str, str, str]]:
    """Return each field's name, its value, and a link if the value is a DOI."""
    found = {
        name: doi(cells[name]) for name in cells if names.plain(name) in COLUMNS["doi"].split()
    }
    return [
        (name, cell, f"https://doi.org/{quote(found[name])}" if found.get(name) else "")
        for name, cell in cells.items()
    ]


def sentence(error: Exception) -> str:
    return str(error)[:1].upper() + str(error)[1:]
