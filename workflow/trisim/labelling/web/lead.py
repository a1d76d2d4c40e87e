"""The lead's page: progress, keywords, labellers and disagreements, changed through plain forms."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import numpy as np
from flask import Blueprint, abort, redirect, render_template, request, send_file
from werkzeug import Response

from trisim.core.errors import InputError
from trisim.io.keywords import split_keywords
from trisim.labelling import loans, review, stored
from trisim.labelling.files import write_export
from trisim.labelling.schema import LEAD
from trisim.labelling.web import links
from trisim.labelling.web.shared import sentence, shared

_LISTED = 30  # disagreements, and notes
_POINTS = 400

routes = Blueprint("lead", __name__)


def page(problem: str = "") -> str:
    queue = shared().queue
    recall, confidence = (request.args.get(n, 95.0, float) / 100 for n in ("recall", "confidence"))
    status = queue.status(round(recall, 8), round(confidence, 8))
    with queue.connection.reading() as db:
        votes = queue.connection.votes
        votes.catch_up(db)
        found = np.cumsum([0, *votes.labels.values()])
        disputed, notes = review.disputed(votes), loans.notes(db)
        current = {link.worker: link for link in links.current(db) if link.worker != LEAD}
        labellers = review.labellers(votes, current)
        unsettled = sum(LEAD not in votes.standing[document] for document in disputed)
        cases = [review.case(db, votes, document, notes) for document in disputed[:_LISTED]]
        latest = [(stored.id_and_text(db, n)[0], *note) for n, *note in notes[: -_LISTED - 1 : -1]]
    steps = np.unique(np.linspace(0, len(found) - 1, _POINTS).round().astype(int))
    return render_template(
        "lead.html",
        name=queue.path.stem,
        root="../" if request.blueprint else "./",
        problem=problem,
        question=queue.question,
        needed=votes.needed,
        status=status,
        curve=list(zip(steps.tolist(), found[steps].tolist(), strict=True)),
        keywords=status.keywords.to_dict("records"),
        columns=queue.feature_columns,
        labellers=labellers,
        links=current,
        unsettled=unsettled,
        disputed=len(disputed),
        cases=cases,
        notes=latest,
    )


@routes.errorhandler(InputError)
def show_problem(error: InputError) -> tuple[str, int]:
    return page(sentence(error)), 400


@routes.post("/question")
def set_question() -> Response:
    shared().queue.question = request.form["question"]
    return _back_to("top")


@routes.post("/link")
def make_link() -> Response:
    with shared().queue.connection.writing() as db:
        links.make(db, request.form["name"])
    return _back_to("links")


@routes.post("/revoke")
def revoke_link() -> Response:
    with shared().queue.connection.writing() as db:
        links.revoke(db, _number("link"))
    return _back_to("links")


@routes.post("/keywords")
def change_keywords() -> Response:
    if "remove" in request.form:
        shared().queue.remove([request.form["remove"]])
    else:
        shared().queue.add(keywords=split_keywords(request.form["add"]))
    return _back_to("keywords")


@routes.post("/settle")
def settle() -> Response:
    if (label := request.form["label"]) not in ("yes", "no", ""):
        abort(400, "The label is yes, no, or empty to take it back.")
    with shared().queue.connection.writing() as db:
        review.settle(db, _number("document"), label == "yes" if label else None)
    return _back_to("disagreements")


@routes.get("/export")
def export() -> Response:
    rows, kind = request.args.get("rows", "labels"), request.args.get("format", "csv")
    if rows not in ("labels", "all", "answers") or kind not in ("csv", "xlsx", "parquet", "ris"):
        abort(400, "There is no such export.")
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{rows}.{kind}")
        try:
            write_export(shared().queue, path, answers=rows == "answers", unlabelled=rows == "all")
        except InputError as error:  # such as a text too long for Excel
            raise InputError(str(error).removeprefix(f"{path}: ")) from None
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)


def _number(name: str) -> int:
    if not 0 <= (number := request.form.get(name, -1, int)) < 2**63:
        abort(400, f"The {name} must be a number.")
    return number


def _back_to(section: str) -> Response:
    query = urlsplit(request.referrer or "").query  # the stopping test's settings
    return redirect(f"../?{query}#{section}", 303)
