"""The labeller's page. Each action is safe to repeat, and is answered with what to show next."""

from typing import Annotated, Any

from flask import Blueprint, Response, g, jsonify, render_template
from pydantic import BaseModel, Field

from trisim.core.errors import InputError
from trisim.labelling.session import RENEWAL_SECONDS
from trisim.labelling.store.loans import Outcome
from trisim.labelling.web.common import (
    Remarked,
    Typed,
    linked,
    marked,
    parsed,
    sentence,
    served,
    typed_keywords,
)
from trisim.ordering.keywords import normalise

routes = Blueprint("labeller", __name__)


class Undo(BaseModel):
    loan: Annotated[int, Field(gt=0, lt=2**63)]
    id: str | None = None


class Answer(Undo, Remarked):
    outcome: Outcome


class Suggested(BaseModel):
    keywords: Typed
    withdraw: bool = False


def page() -> str:
    suggested = list(served().suggested(g.worker).items())
    return render_template("labeller.html", suggested=suggested, renewal=RENEWAL_SECONDS)


@routes.post("/task")
def task() -> dict[str, Any]:
    session, problem, shown = served().session(g.worker), "", None
    try:
        current = session.advance()
    except InputError as error:  # the method has no keywords yet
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


@routes.post("/answer")
def answer() -> Response:
    """Someone who labels alone waits for a refit to their answer. In company, it comes after."""
    body, queue = parsed(Answer), served()
    in_company = queue.take_turn(g.worker)
    saved = queue.session(g.worker).answer(**body.model_dump(), hurry=in_company)
    response = jsonify(saved=saved, **task())
    if in_company:
        response.call_on_close(queue.refit)
    return response


@routes.post("/undo")
def undo() -> dict[str, Any]:
    undone = served().session(g.worker).undo(**parsed(Undo).model_dump())
    return task() | {"saved": undone}


@routes.post("/suggest")
def suggest() -> dict[str, Any]:
    body = parsed(Suggested)
    words = [body.keywords] if body.withdraw else typed_keywords(body.keywords)
    own, typed = served().suggest(g.worker, words, not body.withdraw), set(map(normalise, words))
    removed = [word for word in own if not own[word] and normalise(word) in typed]
    return {"suggested": list(own.items()), "removed": removed}
