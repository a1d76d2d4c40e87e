"""The web server, and the checks that every request must pass."""

import ipaddress
import logging
import socket
from typing import Any
from urllib.parse import quote

from flask import Flask, Response, abort, g, redirect, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from trisim.core.errors import InputError, parameter
from trisim.labelling.api import LabellingQueue
from trisim.labelling.served import ServedQueue
from trisim.labelling.store.answers import LEAD
from trisim.labelling.store.database import ReplacedError
from trisim.labelling.web import documents, labeller, lead
from trisim.labelling.web.common import LONGEST_TYPED, linked, marked, sentence, served

LARGEST_REQUEST = 64 * 1024  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the address is the secret
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server:
    """Listens from the moment it is made, and answers once it `run`s."""

    def __init__(self, queue: LabellingQueue, host: str, port: int) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host or "127.0.0.1", port), family=family)
        except OSError as error:
            reason = str(error.strerror).partition(" (")[0]  # the rest repeats the address
            raise InputError(
                f"cannot listen on {host}, port {port} ({reason}). "
                f"Choose another {parameter('port')} or {parameter('host')}."
            ) from None
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        name = socket.gethostname() if bound.is_unspecified else host or address
        self.address = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        self.is_local = bound.is_loopback
        self._listener, self._queue = listener, queue

    def run(self) -> None:
        """Until Ctrl-C."""
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short wait is no news
        app = make_app(self._queue)
        app.extensions["trisim"].catch_up_later()
        create_server(
            app,
            sockets=[self._listener],
            threads=32,
            connection_limit=500,
            asyncore_use_poll=True,
            max_request_body_size=LARGEST_REQUEST,
            max_request_header_size=LARGEST_REQUEST,
        ).run()


def make_app(queue: LabellingQueue) -> Flask:
    """Every address starts with a link's token. There are no cookies for another site to use."""
    app = Flask(__name__, static_url_path="/<token>/static")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.extensions["trisim"] = ServedQueue(queue)
    app.url_map.merge_slashes = False
    app.jinja_env.filters |= {"number": "{:,}".format, "marked": marked, "linked": linked}
    app.jinja_env.globals |= {"LEAD": LEAD, "longest": LONGEST_TYPED}
    app.url_value_preprocessor(_check_link)
    app.before_request(_check_origin)
    app.after_request(_add_headers)
    app.add_url_rule("/<token>/", "page", lambda: (lead if g.is_lead else labeller).page())
    app.add_url_rule("/<token>/alive", "alive", lambda: "")
    # Every address is relative, since behind a proxy the server knows neither its scheme nor name.
    app.add_url_rule("/<token>", "slash", lambda: redirect(f".{quote(request.path)}/"))
    app.register_blueprint(documents.routes, url_prefix="/<token>")
    app.register_blueprint(labeller.routes, url_prefix="/<token>")
    app.register_blueprint(lead.routes, url_prefix="/<token>/lead")
    for kind in (HTTPException, InputError, OSError):
        app.register_error_handler(kind, _explain)
    return app


def _check_link(endpoint: str | None, values: dict[str, Any] | None) -> None:
    if values is None:
        abort(404, "There is nothing here. Open the whole link that you were given.")
    token = values.pop("token")
    if endpoint == "static":  # these files hold no secret, and must not wait for the queue's lock
        return
    if (worker := served().links.find(token)) is None:
        abort(403, "This link is not valid. Ask the lead for a new one.")
    g.worker, g.is_lead = worker, worker == LEAD
    if request.blueprint == ("labeller" if g.is_lead else "lead"):
        abort(403, "This link is not for that.")


def _check_origin() -> None:
    """Browsers let no other site add a header, so our script's header vouches for a request.

    `Origin` alone could not, because a proxy may change the `Host` that it would be compared with.
    """
    header = request.headers.get
    is_foreign = header("Sec-Fetch-Site", "none") not in ("same-origin", "none")
    is_foreign |= "Origin" in request.headers and header("Origin") != f"http://{header('Host')}"
    if request.method == "POST" and is_foreign and not header("X-Trisim"):
        abort(403, "Another site cannot post to this queue.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explain(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Response(error.description, error.code, mimetype="text/plain")
    if isinstance(error, InputError) and not isinstance(error, ReplacedError):
        return Response(sentence(error), 400, mimetype="text/plain")
    logging.getLogger(__name__).error("%s", error)  # it names a path, which is not for labellers
    if isinstance(error, ReplacedError):
        problem = "The queue's file was replaced, so nothing more is saved. Restart the server."
        return Response(problem, 409, mimetype="text/plain")
    return Response("The queue's file is locked or cannot be written.", 503, mimetype="text/plain")
