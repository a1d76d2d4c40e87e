"""The web server, and the checks that every request must pass."""

import logging
import socket
from ipaddress import ip_address
from typing import Any
from urllib.parse import quote

from flask import Flask, Response, abort, g, redirect, request
from pydantic import ValidationError
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from trisim.core.errors import InputError, parameter
from trisim.labelling.served import ServedQueue
from trisim.labelling.store.database import ReplacedError
from trisim.labelling.store.votes import LEAD
from trisim.labelling.web import pages

LARGEST_REQUEST = 64 * 1024  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the URL holds the secret token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Open the server's socket, and return it with the address at which browsers reach it."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host or "127.0.0.1", port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]  # the rest repeats the address
        raise InputError(
            f"cannot listen on {host}, port {port} ({reason}). "
            f"Choose another {parameter('port')} or {parameter('host')}."
        ) from None
    bound, port = listener.getsockname()[:2]
    name = socket.gethostname() if ip_address(bound).is_unspecified else host or bound
    return listener, f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def run(queue: ServedQueue, listener: socket.socket) -> None:
    """Answer requests until Ctrl-C."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # hide queue-depth warnings
    queue.start_serving()
    create_server(
        make_app(queue),
        sockets=[listener],
        threads=32,
        connection_limit=500,
        asyncore_use_poll=True,
        max_request_body_size=LARGEST_REQUEST,
        max_request_header_size=LARGEST_REQUEST,
    ).run()


def make_app(queue: ServedQueue) -> Flask:
    """Build the Flask app. A token in each URL identifies the user, so there are no cookies."""
    app = Flask(__name__, static_url_path="/<token>/static")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.extensions["trisim"] = queue
    app.url_map.merge_slashes = False
    app.jinja_env.filters.update(number="{:,}".format, marked=pages.marked, linked=pages.linked)
    app.jinja_env.globals |= {"LEAD": LEAD, "longest": pages.LONGEST_TYPED}
    app.url_value_preprocessor(_check_link)
    app.before_request(_check_origin)
    app.after_request(_add_headers)
    app.add_url_rule("/<token>/alive", "alive", lambda: "")
    # Redirect to a relative URL, since behind a proxy the server does not know its public name.
    app.add_url_rule("/<token>", "slash", lambda: redirect(f".{quote(request.path)}/"))
    for blueprint in (pages.shared, pages.labeller, pages.lead):
        app.register_blueprint(blueprint)
    for kind in (HTTPException, ValidationError, InputError, OSError):
        app.register_error_handler(kind, _explain)
    return app


def _check_link(endpoint: str | None, values: dict[str, Any] | None) -> None:
    if values is None:
        abort(404, "There is nothing here. Open the whole link that you were given.")
    token = values.pop("token")
    if endpoint == "static":  # these files hold no secret, and must not wait for the queue's lock
        return
    if (worker := pages.queue.link_owner(token)) is None:
        abort(403, "This link is not valid. Ask the lead for a new one.")
    g.worker, g.is_lead = worker, worker == LEAD
    if request.blueprint == ("labeller" if g.is_lead else "lead"):
        abort(403, "This link does not allow that. The lead and labellers have different pages.")


def _check_origin() -> None:
    """Refuse POST requests that come from other sites.

    A request with the X-Trisim header is accepted, because another site cannot add that header.
    Comparing `Origin` with `Host` would not do by itself, because a proxy may change `Host`.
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
        status, problem = error.code, error.description
    elif isinstance(error, ValidationError):
        first = error.errors()[0]
        status, problem = 400, ": ".join([*map(str, first["loc"]), first["msg"]])
    elif isinstance(error, InputError) and not isinstance(error, ReplacedError):
        status, problem = 400, pages.sentence(error)
    else:
        logging.getLogger(__name__).error("%s", error)  # labellers must not see the path in it
        status, problem = 503, "The queue's file is locked or cannot be written."
        if isinstance(error, ReplacedError):
            status = 409
            problem = "The queue's file was replaced, so nothing more is saved. Restart the server."
    return Response(problem, status, mimetype="text/plain")
