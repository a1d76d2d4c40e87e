"""A poll's findings in sentences, for the command and the page."""

import math
from collections.abc import Collection

from trisim.consensus.agreement import alpha, positions
from trisim.consensus.decisions import TOLERANCE
from trisim.consensus.guessing import FEWEST_TASKS
from trisim.consensus.poll import Poll
from trisim.core.errors import parameter
from trisim.core.wording import count

_ORDER_SHOWS = 0.15  # ordinal alpha less nominal


def agreement(poll: Poll) -> str:
    crowd = poll.crowd
    if math.isnan(poll.alpha) or (crowd.voters > 1).sum() < 2:  # one task's alpha is always 0
        return "Agreement is not defined: it needs two tasks with several workers, and two labels."
    scale = "" if poll.scale == "nominal" else f" ({poll.scale})"
    fleiss = "" if math.isnan(kappa := poll.kappa) else f", Fleiss' kappa {kappa:z.3f}"
    remark = " That is hardly more than chance." if poll.alpha < 0.05 else ""
    numeric = crowd.numbers is not None and not crowd.label_sets and poll.scale == "nominal"
    if numeric and (ordered := alpha(crowd, "ordinal")) > max(poll.alpha, 0) + _ORDER_SHOWS:
        remark = (
            f" As ordered levels, alpha is {ordered:.3f}: if the numbers are ratings, set "
            f"{parameter('scale')} to ordinal."
        )
    return f"Agreement: Krippendorff's alpha {poll.alpha:z.3f}{scale}{fleiss}.{remark}"


def nearness(poll: Poll) -> str:
    """What counts as right, or "" if that is an exact match."""
    if not poll.measured:
        return ""
    reach = TOLERANCE * positions(poll.crowd, poll.scale)[poll.crowd.answer].std()
    within = f"{reach:,.3g}" if reach < 100 else f"{reach:,.0f}"
    if poll.scale == "ordinal":
        within = f"{100 * reach / poll.crowd.voters.sum():.0f} percentiles"
    return f"For confidence and accuracy, an answer counts as right if it is within {within}."


def accuracy(poll: Poll) -> str:
    """The cross-validated accuracy, or "" without enough gold."""
    if (found := poll.validation) is None:
        return ""
    ours, interval = found.accuracy, poll.scale == "interval"
    spec, what = (".3g", "Root mean squared error") if interval else (".1%", "Accuracy")
    plain = {"nominal": "majority", "ordinal": "plain median", "interval": "plain mean"}[poll.scale]
    beside = f"; the {plain} gets {found.majority:{spec}}" if poll.method.weighs else ""
    unlike = " The gold tasks are unlike the others, so this may not hold for those."
    return (
        f"{what}, cross-validated on {count(found.tasks, 'gold task')}: {ours.mean:{spec}} "
        f"(95% interval {ours.low:{spec}} to {ours.high:{spec}}){beside}."
        + ("" if found.representative else unlike)
    )


def share(poll: Poll, flags: Collection[str] = ("guessing", "constant", "copying")) -> str:
    """How many workers have one of the flags, and how much of the work is theirs."""
    workers = poll.workers()
    if (flagged := workers[workers["flag"].isin(flags)]).empty:
        if workers["tasks"].max() < FEWEST_TASKS:
            return f"No worker has the {FEWEST_TASKS} tasks that it takes to judge them."
        return "No worker's answers look like guessing, one constant answer or copying."
    part = flagged["tasks"].sum() / workers["tasks"].sum()
    return f"{count(len(flagged), 'flagged worker')} gave {part:.0%} of the answers."
