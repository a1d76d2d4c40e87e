"""The lead's page: progress, settings, labellers, links, keywords and exports."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Blueprint, abort, g, render_template, request, send_file
from pydantic import BaseModel
from werkzeug import Response

from trisim.core.errors import InputError
from trisim.core.wording import count
from trisim.labelling.files import write_export
from trisim.labelling.web.common import Typed, parsed, served, typed_keywords
from trisim.labelling.web.documents import card

_EXPORTS = {"labels": [], "all": ["unlabelled"], "answers": ["answers"], "positives": ["positives"]}

routes = Blueprint("lead", __name__)


class Named(BaseModel):
    name: Typed  # of a labeller, a keyword or a record


class Settings(BaseModel):
    question: Typed
    reasons: Typed  # one a line
    show: list[str] = []


def page() -> str:
    status = served().queue.status(*_target())
    return render_template("lead.html", served=served(), status=status, **served().settings())


@routes.post("/settings")
def change_settings() -> str:
    body = parsed(Settings)
    served().queue.configure(show=body.show, reasons=body.reasons.splitlines())
    served().queue.question = body.question
    return "Saved."


@routes.post("/link")
def make_link() -> str:
    return f"Made a link for {served().links.make(parsed(Named).name)}."


@routes.post("/revoke")
def revoke_link() -> str:
    served().links.revoke(name := parsed(Named).name)
    return f"Revoked the link of {name}. A new link for that name continues their work."


@routes.post("/add")
def add_keywords() -> str:
    _, added = served().queue.add(keywords=typed_keywords(parsed(Named).name))
    return f"Added {count(added, 'new keyword')}."


@routes.post("/remove")
def remove_keyword() -> str:
    served().queue.remove([name := parsed(Named).name])
    return f"Removed {name}."


@routes.post("/part")
def part() -> str:
    shown, _ = served().card(id := parsed(Named).name, g.worker).records[0]
    served().queue.part(id)
    return card(shown.id)


@routes.get("/report")
def report() -> Response:
    page = served().queue.report(*_target()).encode()
    return send_file(BytesIO(page), as_attachment=True, download_name="report.html")


@routes.get("/export")
def export() -> Response:
    rows, kind = request.args.get("rows", "labels"), request.args.get("format", "csv")
    if rows not in _EXPORTS or kind not in ("csv", "xlsx", "parquet", "ris"):
        abort(400, "There is no such export.")
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{rows}.{kind}")
        try:
            write_export(served().queue, path, **dict.fromkeys(_EXPORTS[rows], True))
        except InputError as error:  # such as a text too long for Excel
            raise InputError(str(error).removeprefix(f"{path}: ")) from None
        return send_file(BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name)


def _target() -> list[float]:
    """The recall and the confidence, which the page gives as percentages."""
    return [round(request.args.get(n, 95.0, float) / 100, 8) for n in ("recall", "confidence")]
