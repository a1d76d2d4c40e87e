"""`trisim order serve`."""

from pathlib import Path

import click

import trisim
from trisim.cli.options import example, say
from trisim.cli.order.batches import question_option, queue_argument
from trisim.cli.order.label import login_name
from trisim.cli.order.terminal import printable


@click.command(epilog=example("trisim order serve queue.sqlite --labeller ann --labeller bob"))
@queue_argument
@click.option("--port", type=click.IntRange(0, 65535), default=8700, help="0 takes any free one.")
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="0.0.0.0 lets others connect.")
@click.option("--labeller", metavar="NAME", multiple=True, help="Make a link; may be repeated.")
@question_option
@click.option("--new-lead-link", is_flag=True, help="Revoke the lead's link, and make another.")
def serve(
    path: Path,
    port: int,
    host: str,
    labeller: tuple[str, ...],
    question: str | None,
    new_lead_link: bool,
) -> None:
    """Serve the queue as a web page, and print its links."""
    from trisim.labelling.links import Links
    from trisim.labelling.store.answers import LEAD
    from trisim.labelling.web.server import Server

    with trisim.LabellingQueue(path) as queue:
        server = Server(queue, host, port)
        if question:
            queue.question = question
        links = Links(queue)
        links.prepare(labeller, login_name(), new_lead_link)
        for name, token in links.tokens().items():
            if token:
                print(f"{server.address}/{token}/  {printable(name)}", flush=True)
            else:
                remedy = "pass --new-lead-link" if name == LEAD else "revoke it on the lead's page"
                say(f"The link of {name} works, but you cannot read it. To replace it, {remedy}.")
        if not server.is_local:
            say("Others can connect, unencrypted. Beyond a trusted network, use an HTTPS proxy.")
        say("Give each person their own link, and keep the lead's. Ctrl-C stops the server.")
        server.run()
