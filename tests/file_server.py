"""A web server on loopback, standing in for a site or a package index."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class Handler(SimpleHTTPRequestHandler):
    def copyfile(self, source, destination):
        destination.write(source.read(3 if "cut-short" in self.path else -1))

    def log_message(self, *arguments):
        pass


@contextmanager
def serve(folder):
    """Yield the address of `folder`. A file with `cut-short` in its name breaks off early."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
