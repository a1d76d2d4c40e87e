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
from trisim.labelling import review
from trisim.labelling.files import write_export
from trisim.labelling.store.answers import LEAD
from trisim.labelling.web.shared import sentence, shared

_POINTS = 400

routes = Blueprint("lead", __name__)


def page(problem: str = "") -> str:
    queue = shared().queue
    recall, confidence = (request.args.get(n, 95.0, float) / 100 for n in ("recall", "confidence"))
    status = queue.status(round(recall, 8), round(confidence, 8))
    current = {name: token for name, token in shared().links.tokens().items() if name != LEAD}
    seen = review.overview(queue, current)
    found = np.cumsum([0, *seen.labels])
    steps = np.unique(np.linspace(0, len(found) - 1, _POINTS).round().astype(int))
    return render_template(
        "lead.html",
        name=queue.path.stem,
        root="../" if request.blueprint else "./",
        problem=problem,
        question=queue.question,
        **seen._asdict(),
        status=status,
        curve=list(zip(steps.tolist(), found[steps].tolist(), strict=True)),
        keywords=status.keywords.to_dict("records"),
        columns=queue.feature_columns,
        links=current,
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
    shared().links.make(request.form["name"])
    return _back_to("links")


@routes.post("/revoke")
def revoke_link() -> Response:
    shared().links.revoke(request.form["link"])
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
    review.settle(shared().queue, _number("document"), label == "yes" if label else None)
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
