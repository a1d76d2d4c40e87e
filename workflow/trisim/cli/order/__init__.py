"""`trisim order`: simulate an ordering, or run a live queue."""

from trisim.cli.order import corpus, results, tasks  # noqa: F401  (each adds its commands)
from trisim.cli.order.shared import order as order
