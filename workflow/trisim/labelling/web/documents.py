"""The list of documents: all of them for the lead, and their own answers for a labeller."""

from urllib.parse import urlencode

from flask import Blueprint, g, render_template, request

from trisim.labelling.browse import Filter
from trisim.labelling.store.loans import Outcome
from trisim.labelling.web.common import Remarked, parsed, served

routes = Blueprint("documents", __name__)


class Change(Remarked):
    id: str
    outcome: Outcome | None = None  # None saves only the note


@routes.get("/documents")
def page() -> str:
    wanted = parsed(Filter)
    return render_template(
        "documents.html",
        wanted=wanted,
        query=urlencode({name: value for name, value in request.args.items() if name != "start"}),
        found=served().listing(wanted, g.worker),
        status=None if g.is_lead else served().queue.status(),
        **served().settings(),
    )


@routes.post("/change")
def change() -> str:
    body = parsed(Change)
    served().session(g.worker).change(**body.model_dump())
    return card(body.id)


def card(id: str) -> str:
    """The part of a document's entry that an action on it can change."""
    return render_template("card.html", card=served().card(id, g.worker), **served().settings())
