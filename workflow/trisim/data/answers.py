"""Clean an answer column: skip the missing answers, and merge the ways of writing one answer.

A "spelling" is a cell's trimmed text. For example, cat and Cat are two spellings of one answer.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes, Doubles, sort_rows
from trisim.core.errors import InputError, parameter, parameters
from trisim.core.wording import count
from trisim.data.cells import (
    EXACT,
    as_text,
    caseless,
    factorize_text,
    is_missing,
    kind_of,
    parse_nested,
    to_numbers,
)
from trisim.data.ids import is_counting, number_ids
from trisim.data.notes import Notes
from trisim.data.reading import Reading

FEW_LEVELS = 10  # with more different numbers than this, the answers may be continuous
NO_LABEL, EMPTY_LIST, _AND = "(none)", "[]", " + "
# Maps a multi-label answer, such as "cat + dog", to its labels.
Sets = Mapping[str, tuple[str, ...]]
Lists = dict[Any, list[str]]  # the labels in each spelling that is a list, by the spelling's index
_WRITTEN_FOR_NONE = ("NA", "<NA>", "#N/A", "N/A", "n/a", "NaN", "nan", "NULL", "null", r"\N")
_MAYBE_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}(?:[.,'’ \x{202F}][0-9]{3})+(?:[.,][0-9]+)?"  # noqa: RUF001
# This matches numbers that lose nothing when converted, unlike 0110, 1.10 and 1E3.
_PLAIN_NUMBER = r"[+-]?(?:0|[1-9][0-9]{0,14})(?:[.,](?:[0-9]*[1-9]|0+))?"
# These replacements make different spellings of a number equal, such as "+4", "4.0" and "4,0".
_ONE_FORM = {"\u2212": "-", ",": ".", r"^\+|\.0*$": "", r"^(-?)\.": r"\g<1>0.", "^-?0?$": "0"}


def number_answers(
    values: pd.Series, worker: Codes, task: Codes, reading: Reading, notes: Notes, is_file: bool
) -> tuple[Codes, pd.Index, Sets, Reading]:
    """Clean an answer column, and give each distinct answer an integer code.

    Return each row's code, the sorted distinct answers, the labels in each multi-label answer, and
    `reading` with any guessed options filled in.
    """
    if is_counting(values) and not (reading.ratings or reading.missing or reading.orders):
        return *number_ids(values, "answer"), {}, reading
    codes, spellings = factorize_text(values)
    uses, size = np.bincount(codes, minlength=len(spellings)), len(spellings)
    reading = _propose_meanings(spellings, uses, reading)
    notes.add_count("skipped {}", uses[spellings == ""].sum(), "empty answer")
    if (marked := _among(spellings, reading.missing)).any():
        skipped = count(uses[marked].sum(), "answer")
        notes.add(f"skipped {skipped} marked as missing, such as {spellings[marked].min()!r}")
    spellings = spellings[~marked & (spellings != "") & (uses > 0)]
    if is_file and not (reading.ratings or reading.missing or reading.levels):
        dash = [] if (spellings == "+").any() else ["-"]
        for mark in sorted(spellings[spellings.isin([*_WRITTEN_FOR_NONE, *dash])]):
            doubt = f"if it means no answer, pass {parameters(missing=mark)}"
            notes.add(f"took {mark} as a label ({doubt})", risky=True)

    known = values.attrs.get("sets", {})  # `Triplets.to_frame` stores the label sets there
    lists = _lists_in(spellings, reading.sets, known)
    empty = [index for index, labels in lists.items() if not labels]
    if known or reading.sets or any(len(set(labels)) > 1 for labels in lists.values()):
        notes.add_count("took {} to mean that no label applies", uses[empty].sum(), "empty list")
    else:
        doubt = f"(if several labels could be ticked, pass {parameters(sets=';')})"
        notes.add_count(f"skipped {{}} {doubt}", uses[empty].sum(), "empty list", risky=True)
        spellings = spellings.drop(empty)
    if lists and reading.sets and "sets" in reading.proposed:
        notes.add(f"took labels joined by {reading.sets!r} as sets")

    meanings, sets = spellings, cast(Sets, {})
    if lists or not (reading.ratings or _keys(spellings).is_unique):
        # Count repeated rows once, so that they cannot make a spelling the commonest.
        distinct = sort_rows([codes, task, worker], np.intp, distinct=True)[0]
        weights = np.bincount(distinct, minlength=size)[spellings.index]
        meanings, sets = _respelt(spellings, lists, weights)
        is_respelt = (meanings != spellings) & to_numbers(spellings).isna()
        respelt = uses[spellings.index[is_respelt].difference(list(lists))].sum()
        notes.add_count("merged {} spelt in another case", respelt, "answer")
    if reading.ratings:
        meanings = _ratings(meanings, uses[meanings.index], reading.levels, notes)
    elif (kind := kind_of(values)) == "boolean":
        meanings = meanings == "True"
    elif to_numbers(meanings).notna().all():
        _refuse_unclear_numbers(spellings)
        # In a DataFrame, the string "1" is not turned into a number.
        if is_file or kind != "string":
            meanings = _typed(meanings, kind)
    answers = sort_answers(pd.Index(meanings.unique()), () if reading.ratings else reading.levels)
    renumber = np.full(size, UNKNOWN)
    renumber[meanings.index] = answers.get_indexer(pd.Index(meanings))
    return renumber[codes], answers, sets, reading


def _propose_meanings(spellings: pd.Series, uses: Codes, reading: Reading) -> Reading:
    """Guess the options `levels`, `missing` and `sets` of `reading` from the answers' texts.

    These give the answers' order, the values that mean "no answer", and the separator of labels.
    """
    answered = ~(_among(spellings, reading.missing) | spellings.isin(["", EMPTY_LIST]))
    fits = {(): 0.5} | {
        order: _among(spellings[answered], order).mean() for order in reading.orders
    }
    reading = reading.filled(levels=max(fits, key=fits.__getitem__))
    if reading.ratings or reading.levels:
        return reading
    numbers = answered & to_numbers(spellings).notna()
    words = answered & ~numbers
    if numbers.any() and "" not in reading.missing:
        marks = sorted(spellings[words])
        if is_missing(spellings[words]).all():
            return reading.filled(missing=marks)
        if numbers.sum() > max(FEW_LEVELS, 2 * len(marks)) and uses[words].sum() < uses.sum() / 2:
            raise InputError(
                f"the answers are numbers, except {count(uses[words].sum(), 'answer')} such as "
                f"{marks[0]!r}. To skip those, pass {parameters(missing=marks[:20])}. If the "
                f"numbers are only names of classes, pass {parameters(missing='')}.",
                {"missing": marks},
            )
    texts = spellings[answered & ~spellings.str.match(r"\[[\]'\"\d]")]
    return reading.filled(sets=next((mark for mark in ";|,#" if _joins_labels(mark, texts)), None))


def _joins_labels(separator: str, texts: pd.Series) -> bool:
    """Whether `separator` joins several labels in a cell, as in "cat;dog".

    Three tests must pass. To rule out rankings, the cells must differ in their number of parts. To
    rule out prose, most parts must occur in several cells. To rule out paths such as "animal;cat",
    some part must come first in one cell and later in another.
    """
    joined = texts.str.contains(separator, regex=False)
    if not joined.any() or to_numbers(texts[joined]).notna().all():  # 1,2 is a number
        return False
    cells = [[label.strip() for label in text.split(separator)] for text in texts.tolist()]
    uses = Counter(label for cell in cells for label in set(cell))
    first, later = {cell[0] for cell in cells}, {label for cell in cells for label in cell[1:]}
    members = {label for cell in cells if cell[1:] for label in cell}
    recur = 2 * sum(uses[label] > 1 for label in members) > len(members)
    return len(set(map(len, cells))) > 1 and recur and not first.isdisjoint(later)


def _lists_in(spellings: pd.Series, separator: str | None, known: Sets) -> Lists:
    """Find the cells that hold a list of labels, and map each one's index to its labels.

    Such a cell contains `separator`, is a list in square brackets, or is a key of `known`.
    """
    found: dict[Any, Any] = {}
    if separator:
        joined = spellings[spellings.str.contains(separator, regex=False)]
        found = {index: cell.split(separator) for index, cell in joined.items()}
    if separator != "":
        for index, cell in spellings[spellings.str.fullmatch(r"(?s)\[.*\]")].items():
            if isinstance(items := parse_nested(cell), list):
                found[index] = items
    found |= {index: known[text] for index, text in spellings[spellings.isin(known)].items()}
    texts = iter(as_text([item for items in found.values() for item in items]))
    return {index: [text for _ in items if (text := next(texts))] for index, items in found.items()}


def spell_set(labels: Iterable[str]) -> str:
    """Write a set of labels as 'cat + dog', or as '(none)' if it is empty."""
    return _AND.join(sorted(set(labels))) or NO_LABEL


def _respelt(spellings: pd.Series, lists: Lists, weights: Codes) -> tuple[pd.Series, Sets]:
    """Replace each label by its commonest spelling, such as "Cat" by "cat".

    Return the new answers, and a dict from each multi-label or empty answer to its labels.
    """
    members = [lists.get(index, [text]) for index, text in spellings.to_dict().items()]
    labels = pd.Series([label for some in members for label in some], dtype=str)
    uses = pd.Series(np.repeat(weights, list(map(len, members)))).groupby(labels).transform("sum")
    # Among equally common spellings the shorter wins, and then the one in lower case.
    ranked = pd.DataFrame({"uses": uses, "brevity": -labels.str.len(), "label": labels})
    best_first = ranked.sort_values(list(ranked.columns), ascending=False)["label"]
    commonest = best_first.groupby(_keys(best_first)).transform("first")
    spelt = dict(zip(best_first.tolist(), commonest.tolist(), strict=True))
    chosen = [tuple(sorted({spelt[label] for label in some} - {NO_LABEL})) for some in members]
    sets = {spell_set(kept): kept for kept in chosen if lists and len(kept) != 1}
    return pd.Series(list(map(spell_set, chosen)), spellings.index, dtype=str), sets


def _ratings(spellings: pd.Series, uses: Codes, levels: Sequence[str], notes: Notes) -> pd.Series:
    """Convert spellings to ratings: their positions in `levels`, or else their numeric values."""
    if levels:
        return pd.Series(values_of(pd.Index(spellings), levels), spellings.index)
    _refuse_unclear_numbers(spellings)
    numbers = to_numbers(spellings)
    if (words := numbers.isna().to_numpy()).any():
        real = words & ~is_missing(spellings)
        example = spellings[real if real.any() else words].min()
        # One word, such as "unseen", may mark a missing rating, however common it is.
        others = np.sort(np.bincount(caseless(spellings[real]).factorize()[0], uses[real]))[:-1]
        if others.sum() >= uses[~words].sum():
            raise InputError(
                f"ratings must be numbers, but the answers are like {example!r}. Put words in "
                f"order with {parameter('levels')}. For clicks or tags, pass "
                f"{parameter('no_ratings')}.",
                {"no_ratings": True},
            )
        skipped = count(uses[words].sum(), "non-numeric rating")
        notes.add(f"skipped {skipped}, such as {example!r}", risky=True)
    return numbers[~words]


def _typed(spellings: pd.Series, kind: str) -> pd.Series:
    """Convert text answers to numbers if they would print the same: "4" would, but not "04".

    Answers that the caller gave as numbers, as `kind` tells, need not pass that test.
    """
    if ((numbers := to_numbers(spellings)).abs() >= EXACT).any():
        return spellings
    came_typed = kind.endswith(("integer", "floating", "float"))
    choices = [numbers.astype(np.int64), numbers] if (numbers % 1 == 0).all() else [numbers]
    return next((c for c in choices if came_typed or (c.astype(str) == spellings).all()), spellings)


def for_python(answers: pd.Index) -> pd.Index:
    """Convert text answers such as "4" and "2,5" to numbers.

    All stay text if any is not a plain number. "0110", "1.10" and "1E3" are not plain, because
    converting them would lose a zero or the exponent.
    """
    if isinstance(answers.dtype, pd.StringDtype) and answers.str.fullmatch(_PLAIN_NUMBER).all():
        typed: pd.Index = pd.Index(_typed(pd.Series(answers), "float"))
        return typed if typed.is_unique else answers
    return answers


def values_of(answers: pd.Index, levels: Sequence[str] = ()) -> Doubles | None:
    """Return the answers as numbers, or None. With `levels`, use their positions in it, from 1."""
    if not levels:
        is_typed = answers.dtype.kind in "iuf"
        numbers = answers if is_typed else to_numbers(pd.Series(answers.astype(str)))
        return None if numbers.isna().any() else np.asarray(numbers, np.float64)
    if not (keys := _keys(as_text(levels))).is_unique or len(keys) < 2:
        raise InputError(f"{parameter('levels')} must name two or more different answers.")
    places = pd.Index(keys).get_indexer(pd.Index(_keys(as_text(answers))))
    if len(stray := answers[places == UNKNOWN]):
        raise InputError(
            f"the answer '{stray.min()}' is not among {parameter('levels')}. Add it there, or skip "
            f"it with {parameters(missing=stray.min())}."
        )
    return np.asarray(places + 1, np.float64)


def sort_answers(answers: pd.Index, levels: Sequence[str] = ()) -> pd.Index:
    """Sort the answers by their levels, or else by their values, or else as text."""
    answers = (answers if answers.dtype == object else answers.sort_values()).rename("answer")
    values = values_of(answers, levels)
    return answers if values is None else answers[np.argsort(values, kind="stable")]


def spelt_like(
    gold: pd.Series, answers: pd.Index, sets: Sets, reading: Reading
) -> tuple[pd.Series, Sets]:
    """Rewrite gold answers as the workers wrote them ("Cat" as "cat"), and drop missing ones.

    Also return `sets`, the labels in each multi-label answer, extended with those of the gold.
    """
    is_numeric = values_of(answers) is not None
    missing = [*reading.missing, *([] if sets or reading.sets == "" else [EMPTY_LIST])]
    gold = gold[~(_among(gold, missing) | (is_numeric & is_missing(gold)))]
    both = pd.concat([gold, pd.Series(answers.astype(str))], ignore_index=True)
    lists = _lists_in(both, reading.sets, sets)
    if sets:  # the workers gave sets of labels, so split the gold at any common separator too
        labels = [*answers, *(label for some in sets.values() for label in some)]
        joined = both[~both.isin(labels)].str.split(rf"\s*(?:{re.escape(_AND)}|[;|,])\s*")
        lists = joined.to_dict() | lists
    # Gold gets a weight of 0, so that the workers' spelling always wins.
    spelt, more = _respelt(both, lists, np.repeat([0, 1], [len(gold), len(answers)]))
    gold, sets = spelt.iloc[: len(gold)].set_axis(gold.index), {**more, **sets}
    if is_numeric and (numbers := to_numbers(gold)).isna().any():
        raise InputError(
            f"the gold answer {gold[numbers.isna()].min()!r} is not a number, as the workers' "
            "answers are. Correct it, or leave it empty if it is unknown."
        )
    if answers.dtype.kind in "iuf":
        return (numbers.astype(answers.dtype) if (numbers % 1 == 0).all() else numbers), sets
    is_boolean = answers.dtype.kind == "b" and caseless(gold).isin(["true", "false"]).all()
    return (caseless(gold) == "true" if is_boolean else gold), sets


def _among(spellings: pd.Series, values: Sequence[str]) -> pd.Series:
    wanted = as_text(value for value in values if value)
    return _keys(spellings).isin(_keys(wanted)) if len(wanted) else spellings.isin(())


def _keys(spellings: pd.Series) -> pd.Series:
    """Give equal answers one key, whatever their case, decimal mark or a whole number's ".0"."""
    keys = caseless(spellings)
    if (numbers := keys[is_number := to_numbers(keys).notna()]).empty:
        return keys
    for pattern, plainer in _ONE_FORM.items():
        numbers = numbers.str.replace(pattern, plainer, regex=True)
    return keys.mask(is_number, numbers)


def _refuse_unclear_numbers(spellings: pd.Series) -> None:
    """Refuse numbers such as 1,250 if the mark in them could be a thousands separator."""
    is_number = to_numbers(spellings).notna()
    unclear = spellings[spellings.str.fullmatch(_MAYBE_THOUSANDS)]
    clear = spellings[is_number].drop(unclear.index)
    comma, point = (bool(clear.str.contains(mark, regex=False).any()) for mark in ",.")
    with_comma = unclear.str.contains(",", regex=False)
    remedy = "Save the numbers with a decimal point and no thousands separator."
    if len(doubtful := unclear[(with_comma & (point or not comma)) | (~with_comma & comma)]):
        raise InputError(
            f"the answer {doubtful.min()!r} could mark decimals or thousands. {remedy}"
        )
    # Numbers such as 1,000,000 do not parse, and skipping them would drop only the largest answers.
    if len(grouped := spellings[~is_number & spellings.str.fullmatch(_GROUPED)]):
        raise InputError(f"the answer {grouped.min()!r} has a thousands separator. {remedy}")
