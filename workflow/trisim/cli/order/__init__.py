"""`trisim order`: simulate an ordering, or run a live queue."""

import click

from trisim.cli.options import example
from trisim.cli.order import batches, corpus, label, records, serve, simulate, status


@click.group(
    commands=[
        simulate.simulate,
        corpus.start,
        batches.ask,
        corpus.add,
        corpus.remove,
        serve.serve,
        label.label,
        batches.next_batch,
        batches.record,
        batches.release,
        status.status,
        records.duplicates,
        records.join,
        records.part,
        records.export,
        records.report,
    ],
    epilog=example(corpus.START_EXAMPLE, label.EXAMPLE),
    short_help="Order documents for labelling, positives first.",
)
def order() -> None:
    """Order documents for labelling, so that the positives come first."""
