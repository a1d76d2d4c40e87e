"""The labeller's page. Each action is safe to repeat, and is answered with what to show next."""

from itertools import pairwise
from typing import Annotated, Any, TypeVar

from flask import Blueprint, Response, abort, g, jsonify, render_template, request
from pydantic import BaseModel, Field, ValidationError

from trisim.core.errors import InputError
from trisim.io.keywords import LONGEST_KEYWORD, split_keywords
from trisim.labelling.session import RENEWAL_SECONDS, Session, Task, highlighted
from trisim.labelling.store.loans import Outcome
from trisim.labelling.web.shared import sentence, shared

LONGEST_NOTE = 2000
_HIGHLIGHTED = 50_000  # characters of a document

routes = Blueprint("labeller", __name__)
Body = TypeVar("Body", bound=BaseModel)


class Undo(BaseModel):
    loan: Annotated[int, Field(gt=0, lt=2**63)]


class Answer(Undo):
    outcome: Outcome
    note: Annotated[str, Field(max_length=LONGEST_NOTE)] = ""


class Suggested(BaseModel):
    keywords: Annotated[str, Field(max_length=LONGEST_NOTE)]


def page() -> str:
    return render_template(
        "labeller.html",
        name=g.link.worker,
        suggested=_suggested(),
        longest=LONGEST_NOTE,
        renewal=RENEWAL_SECONDS,
    )


@routes.post("/task")
def task() -> dict[str, Any]:
    session, problem = _session(), ""
    try:
        current = session.advance()
    except InputError as error:  # the method has no keywords yet
        current, problem = None, sentence(error)
    progress, last = session.progress(), session.last()
    return {
        "task": current and _shown(current, progress.keywords),
        "problem": problem,
        "last": last and {"loan": last.loan, "id": last.id, "outcome": last.outcome},
        "question": progress.question,
        "documents": progress.documents,
        "labelled": progress.labelled,
        "answered": progress.outcomes["yes"] + progress.outcomes["no"],
        "skipped": progress.outcomes["skip"],
    }


@routes.post("/answer")
def answer() -> Response:
    """Someone who labels alone waits for a refit to their answer. In company, it comes after."""
    body, state = _body(Answer), shared()
    in_company = state.last_to_answer not in (None, g.link.number)
    state.last_to_answer = g.link.number
    saved = _session().answer(body.loan, body.outcome, body.note, hurry=in_company)
    response = jsonify(saved=saved, **task())
    if in_company:
        response.call_on_close(state.refit)
    return response


@routes.post("/undo")
def undo() -> dict[str, Any]:
    _session().undo(_body(Undo).loan)
    return task()


@routes.post("/revisit")
def revisit() -> dict[str, Any]:
    _session().revisit()
    return task()


@routes.post("/suggest")
def suggest() -> dict[str, Any]:
    words = split_keywords(_body(Suggested).keywords)
    if not words or max(map(len, words)) > LONGEST_KEYWORD:
        raise InputError("type words or short phrases, with commas between them.")
    if shared().links.suggest(g.link.worker, words):
        shared().catch_up_later()
    return {"suggested": _suggested()}


def _session() -> Session:
    return shared().links.session(g.link.worker)


def _body(kind: type[Body]) -> Body:
    try:
        return kind.model_validate_json(request.get_data())
    except ValidationError as error:
        first = error.errors()[0]
        abort(400, ": ".join([*map(str, first["loc"]), first["msg"]]))


def _suggested() -> list[str]:
    return shared().links.suggested(g.link.worker)


def _shown(task: Task, keywords: tuple[str, ...]) -> dict[str, Any]:
    """The title and the rest, each as pieces of plain text that are keywords or are not."""
    marked = highlighted(task.text, keywords, 0, _HIGHLIGHTED)

    def pieces(start: int, stop: int) -> list[tuple[str, bool]]:
        inside = sorted(at for at in marked if start <= at < stop)
        edges = [start, *sorted(set(inside) ^ {at + 1 for at in inside}), stop]
        return [(task.text[a:b], n % 2 == 1) for n, (a, b) in enumerate(pairwise(edges))]

    rest = len(task.text) - len(task.text[task.title_length :].lstrip())
    title, text = pieces(0, task.title_length), pieces(rest, len(task.text))
    return {"loan": task.loan, "id": task.id, "note": task.note, "title": title, "text": text}
