"""Describe a vote's results in sentences, for the command's output and the HTML report."""

import math

import numpy as np

from trisim.consensus import decisions
from trisim.consensus.agreement import alpha
from trisim.consensus.poll import Poll
from trisim.consensus.workers import FEWEST_TASKS
from trisim.core.arrays import UNKNOWN
from trisim.core.wording import count

_ORDER_SHOWS = 0.15  # Numbers look like ratings if ordinal alpha beats nominal alpha by this much.
_SKEWED = 0.8  # Agreement comes easily if one label has more than this share of the answers.
_LEANS = 0.05  # A group is said to favour a label that it gives this much more often.
_NAMED = 5  # The summary names at most this many of a group's workers.
_TOO_WIDE = 0.4  # If alpha's interval is wider than this and spans 0.667, it is called uncertain.
_VERDICTS = {
    0.8: "good: by convention, 0.8 or more is good.",
    0.667: "fair: by convention 0.667 is usable, and 0.8 is good.",
    0.05: "low: by convention it takes 0.667 to rely on one worker's answers, though a vote of "
    "many can still be right.",
    -math.inf: "hardly more than chance.",
}
STATISTICS = {
    "raw": "Raw agreement",
    "alpha": "Krippendorff's alpha",
    "fleiss": "Fleiss' kappa",
    "ac1": "Gwet's AC1",
}


def agreement(poll: Poll) -> str:
    crowd, value = poll.crowd, poll.coefficients["value"]
    if math.isnan(poll.alpha) or (crowd.voters > 1).sum() < 2:  # one task's alpha is always 0
        return "Agreement is not defined: it needs two tasks with several workers, and two labels."
    scale = "" if poll.scale == "nominal" else f" ({poll.scale})"
    text = f"Agreement: Krippendorff's alpha {poll.alpha:z.3f}{scale}"
    if poll.scale == "nominal":
        text += f", Fleiss' kappa {value['fleiss']:z.3f}, Gwet's AC1 {value['ac1']:z.3f}"
    if not poll.measured:
        text += f"; two workers give the same answer {value['raw']:.0%} of the time"
    verdict = next(words for least, words in _VERDICTS.items() if poll.alpha >= least)
    low, high = (poll.coefficients[end]["alpha"] for end in ("low", "high"))
    if high - low > _TOO_WIDE and low < 0.667 < high:
        verdict = "too uncertain to judge: more tasks would show whether it reaches a usable 0.667."
    remark = f"That alpha (95% interval {low:z.2f} to {high:z.2f}) is {verdict}"
    uses = np.bincount(crowd.answer) / len(crowd)
    if uses.max() > _SKEWED and poll.alpha < 0.667 and not poll.measured:
        remark = (
            f"One label has {uses.max():.0%} of the answers, so most of that agreement comes "
            f"easily, and alpha reflects the rarer labels. {remark}"
        )
    numeric = crowd.numbers is not None and not crowd.label_sets and poll.scale == "nominal"
    if numeric and (ordered := alpha(crowd, "ordinal")) > max(poll.alpha, 0) + _ORDER_SHOWS:
        advice = f"if the numbers are ratings, {poll.to_set('ordinal')}"
        remark += f" As ordered levels, alpha is {ordered:.3f}: {advice}."
    return f"{text}. {remark}"


def groups(poll: Poll) -> list[str]:
    """Describe the groups of workers: an opening line, then one for each group. [] if none."""
    if not (found := poll.groups).count:
        return []
    checked = found.disputed(with_gold=True)
    lines = [
        f"The workers fall into {found.count} groups, which choose different answers on "
        f"{count(len(found.disputed()), 'task')}{' with no gold' * bool(poll.n_gold)}."
        + " Only gold can show which group is right."
        * (not len(checked))
    ]
    for group, row in enumerate(found.table().to_dict("records")):
        ids = poll.crowd.workers[found.member == group]
        more = f" and {len(ids) - _NAMED:,} more" * (len(ids) > _NAMED)
        lines.append(
            f"Group {group + 1} ({', '.join(map(str, ids[:_NAMED]))}{more}) agree "
            f"{row['within']:.0%} of the time among themselves, and {row['between']:.0%} with the "
            "others."
        )
        if row["share"] - row["share_of_others"] >= _LEANS:
            lines[-1] += (
                f" They answer \N{LEFT DOUBLE QUOTATION MARK}{row['favours']}"
                f"\N{RIGHT DOUBLE QUOTATION MARK} {row['share']:.0%} of the time, and the others "
                f"{row['share_of_others']:.0%}."
            )
        if len(checked):
            tasks = count(len(checked), "disputed gold task")
            lines[-1] += f" Their majority is right on {row['on_gold']:.0%} of {tasks}."
    if len(checked) and len({*poll.crowd.gold} - {UNKNOWN}) == 1:
        lines.append(
            "The gold has only one label, like a list of known positives, so the vote does not "
            "choose a group by it. Add gold for some 20 tasks of the other labels."
        )
    return lines


def nearness(poll: Poll) -> str:
    """Say how close to the truth a numeric answer must be to count as right, or "" if exact."""
    if not poll.measured:
        return ""
    reach = decisions.reach(poll.crowd, poll.scale)
    within = f"{reach:,.3g}" if reach < 100 else f"{reach:,.0f}"
    if poll.scale == "ordinal":
        within = f"{100 * reach / poll.crowd.voters.sum():.0f} percentiles"
    return f"For confidence and accuracy, an answer counts as right if it is within {within}."


def accuracy(poll: Poll) -> str:
    """Report the cross-validated accuracy in a sentence. Return "" if there is too little gold."""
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


def share(poll: Poll) -> str:
    """Say how many workers are listed for review, and what share of all answers they gave."""
    tasks = poll.flags["tasks"]
    if (listed := poll.to_review()).empty:
        if tasks.max() < FEWEST_TASKS:
            return f"No worker has the {FEWEST_TASKS} tasks that it takes to judge them."
        return "No worker's answers look like guessing, one constant answer or copying."
    part = listed["tasks"].sum() / tasks.sum()
    return f"{count(len(listed), 'worker')} to review gave {part:.0%} of the answers."
