"""The web server, and the checks that every request must pass."""

import ipaddress
import logging
import socket
from typing import Any

from flask import Flask, Response, abort, g, request
from waitress.server import create_server
from werkzeug.exceptions import HTTPException
from werkzeug.routing import RequestRedirect

from trisim.core.errors import InputError, parameter
from trisim.labelling.api import LabellingQueue
from trisim.labelling.store.answers import LEAD
from trisim.labelling.web import labeller, lead
from trisim.labelling.web.shared import Shared, sentence, shared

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
            threads=16,
            connection_limit=500,
            asyncore_use_poll=True,
            max_request_body_size=LARGEST_REQUEST,
            max_request_header_size=LARGEST_REQUEST,
        ).run()


def make_app(queue: LabellingQueue) -> Flask:
    """Every address starts with a link's token. There are no cookies for another site to use."""
    app = Flask(__name__, static_url_path="/<token>/static")
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.extensions["trisim"] = Shared(queue)
    app.url_map.merge_slashes = False
    app.jinja_env.filters["number"] = "{:,}".format
    app.url_value_preprocessor(_check_link)
    app.before_request(_check_origin)
    app.after_request(_add_headers)
    app.add_url_rule("/<token>/", "page", lambda: (lead if g.is_lead else labeller).page())
    app.register_blueprint(labeller.routes, url_prefix="/<token>")
    app.register_blueprint(lead.routes, url_prefix="/<token>/lead")
    for kind in (HTTPException, InputError, OSError):
        app.register_error_handler(kind, _explain)
    return app


def _check_link(_: str | None, values: dict[str, Any] | None) -> None:
    if isinstance(request.routing_exception, RequestRedirect):  # the link lost its last slash
        return
    if values is None:
        abort(404, "There is nothing here. Open the whole link that you were given.")
    g.link = shared().links.find(values.pop("token"))
    if g.link is None:
        abort(403, "This link is not valid. Ask the lead for a new one.")
    g.is_lead = g.link.worker == LEAD
    if request.blueprint not in (None, "lead" if g.is_lead else "labeller"):
        abort(403, "This link is not for that.")


def _check_origin() -> None:
    """Browsers say which site a request comes from. Only old ones, or plain HTTP, need `Origin`."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site is not None:
        is_ours = site in ("same-origin", "none")
    else:
        is_ours = origin is None or origin.partition("://")[2] == request.host
    if request.method not in ("GET", "HEAD") and not is_ours:
        abort(403, "Another site cannot post to this queue.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def _explain(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Response(error.description, error.code, mimetype="text/plain")
    if isinstance(error, InputError):
        return Response(sentence(error), 400, mimetype="text/plain")
    logging.getLogger(__name__).error("%s", error)  # it names a path, which is not for labellers
    return Response("The queue's file cannot be written now.", 503, mimetype="text/plain")
