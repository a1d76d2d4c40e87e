"""Which answers are the same, and how each is spelt: as its file most often spelt it."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from trisim.core.arrays import UNKNOWN, Codes, Doubles
from trisim.core.errors import InputError, parameter, parameters
from trisim.core.wording import count
from trisim.data.cells import EXACT, as_text, factorize_text, fold, is_missing, kind_of, to_numbers
from trisim.data.ids import is_counting, number_ids
from trisim.data.notes import Notes
from trisim.data.reading import Reading
from trisim.data.sets import AND, EMPTY_LIST, NO_LABEL, Sets, lists_in, propose_separator, spell_set

FEW_LEVELS = 10  # numbers with more values than this may be quantities
_MAYBE_THOUSANDS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}(?:[.,'’ \x{202F}][0-9]{3})+(?:[.,][0-9]+)?"  # noqa: RUF001
# A number that is no more than its value, unlike 0110, 1.10 and 1E3.
_PLAIN_NUMBER = r"[+-]?(?:0|[1-9][0-9]{0,14})(?:[.,](?:[0-9]*[1-9]|0+))?"


def propose_values(spellings: pd.Series, uses: Codes, reading: Reading) -> Reading:
    """Say which of a column's distinct `spellings` are no answer, and what joins several labels."""
    if reading.ratings or reading.levels:
        return reading
    answered = ~(_among(spellings, reading.missing) | spellings.isin(["", EMPTY_LIST]))
    numbers = answered & to_numbers(spellings).notna()
    words = answered & ~numbers
    if numbers.any() and "" not in reading.missing:
        marks = sorted(spellings[words])
        if is_missing(spellings[words]).all():
            return reading.filled(missing=marks)
        if numbers.sum() > max(FEW_LEVELS, 2 * len(marks)) and uses[words].sum() < uses.sum() / 2:
            raise InputError(
                f"the answers are numbers, but for {count(uses[words].sum(), 'answer')} such as "
                f"{marks[0]!r}. To skip those, pass {parameters(missing=marks[:20])}. If the "
                f"numbers are only names of classes, pass {parameters(missing='')}.",
                {"missing": marks},
            )
    return reading.filled(sets=propose_separator(spellings[answered]))


def number_answers(
    values: pd.Series, worker: Codes, task: Codes, reading: Reading, notes: Notes, is_file: bool
) -> tuple[Codes, pd.Index, Sets, Reading]:
    """A code for each value, or UNKNOWN; the sorted answers; any sets; and the whole reading.

    Each row's `worker` and `task` show repeated rows, which add no weight to a spelling.
    """
    if is_counting(values) and not (reading.ratings or reading.missing or reading.levels):
        return *number_ids(values, "answer"), {}, reading
    codes, spellings = factorize_text(values)
    uses = np.bincount(codes, minlength=len(spellings))
    weights = cache(lambda: _weights(codes, worker, task, len(uses)))
    reading = propose_values(spellings, uses, reading)
    notes.add_count("skipped {}", uses[spellings == ""].sum(), "empty answer")
    if (marked := _among(spellings, reading.missing)).any():
        skipped = count(uses[marked].sum(), "answer")
        notes.add(f"skipped {skipped} marked as missing, such as {spellings[marked].min()!r}")
    spellings = spellings.mask(marked | (uses == 0), "")

    sets: Sets = {}
    known = values.attrs.get("sets", {})  # from `Triplets.to_frame`
    lists = {i: list(known[text]) for i, text in spellings[spellings.isin(known)].items()}
    if lists := lists_in(spellings, reading.sets) | lists:
        empty: list[Any] = [index for index, labels in lists.items() if not labels]
        blanks = uses[empty].sum()
        if known or reading.sets or any(len(set(labels)) > 1 for labels in lists.values()):
            lists |= {index: [NO_LABEL] for index in empty}  # to tick no box is an answer
            notes.add_count("took {} to mean that no label applies", blanks, "empty list")
        else:
            doubt = f"(if several labels could be ticked, pass {parameters(sets=';')})"
            notes.add_count(f"skipped {{}} {doubt}", blanks, "empty list", risky=True)
        if reading.sets and "sets" in reading.proposed:
            notes.add(f"took labels joined by {reading.sets!r} as sets")
        spellings, sets = _spell_lists(spellings, lists, weights())

    meanings = spellings[spellings != ""]
    if reading.ratings and reading.levels:
        meanings = pd.Series(ranks(pd.Index(meanings), reading.levels), meanings.index)
    elif reading.ratings:
        meanings = _ratings(meanings, uses[meanings.index], notes)
    elif (kind := kind_of(values)) == "boolean":
        meanings = meanings == "True"
    else:
        numbers, spelt = to_numbers(meanings) + 0.0, meanings  # -0 becomes 0
        if not (keys := _keys(spelt)).is_unique:
            meanings = _commonest(spelt, keys, weights()[spelt.index])
            respelt = spelt.index[(meanings != spelt) & numbers.isna()]
            notes.add_count("merged {} spelt in another case", uses[respelt].sum(), "answer")
        if numbers.notna().all():
            _refuse_unclear_numbers(spelt)
            if is_file or kind != "string":  # a caller's "1" stays text
                meanings = _typed(meanings, numbers, kind)
    answers = sort_answers(pd.Index(meanings.unique()), () if reading.ratings else reading.levels)
    renumber = np.full(len(spellings), UNKNOWN)
    renumber[meanings.index] = answers.get_indexer(pd.Index(meanings))
    return renumber[codes], answers, sets, reading


def _ratings(spellings: pd.Series, uses: Codes, notes: Notes) -> pd.Series:
    """The values of those that are numbers."""
    _refuse_unclear_numbers(spellings)
    numbers = to_numbers(spellings) + 0.0
    if (words := numbers.isna().to_numpy()).any():
        real = words & ~is_missing(spellings)
        example = spellings[real if real.any() else words].min()
        # One word, such as "unseen", may mark a missing rating, however common it is.
        others = np.sort(np.bincount(fold(spellings[real]).factorize()[0], uses[real]))[:-1]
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


def ranks(answers: pd.Index, levels: Sequence[str]) -> Doubles:
    """Each answer's place among the levels, from 1."""
    keys = _keys(as_text(levels))
    if not keys.is_unique or len(keys) < 2:
        raise InputError(f"{parameter('levels')} must name two or more different answers.")
    places = pd.Index(keys).get_indexer(pd.Index(_keys(as_text(answers))))
    if len(stray := answers[places == UNKNOWN]):
        raise InputError(
            f"the answer '{stray.min()}' is not among {parameter('levels')}. Add it there, or skip "
            f"it with {parameters(missing=stray.min())}."
        )
    return np.asarray(places + 1, np.float64)


def share_among(values: pd.Series, labels: Sequence[str]) -> float:
    """The share of the different answers that are among the labels."""
    spellings = factorize_text(values)[1]
    return float(_among(spellings[~spellings.isin(["", EMPTY_LIST])], labels).mean())


def numbers_of(answers: pd.Index) -> Doubles | None:
    """Each answer's value, if all are numbers."""
    if answers.dtype.kind in "iuf":
        return answers.to_numpy(np.float64)
    numbers = to_numbers(pd.Series(answers.astype(str)))
    return None if numbers.isna().any() else numbers.to_numpy(np.float64)


def sort_answers(answers: pd.Index, levels: Sequence[str] = ()) -> pd.Index:
    """By their levels. Else numbers by their values, however they are spelt, and words as text."""
    answers = (answers if answers.dtype == object else answers.sort_values()).rename("answer")
    numbers = ranks(answers, levels) if levels else numbers_of(answers)
    return answers if numbers is None else answers[np.argsort(numbers, kind="stable")]


def for_python(answers: pd.Index) -> pd.Index:
    """Answers such as "4" and "2.5" as numbers, unless that would lose a 0 or an exponent."""
    is_text = isinstance(answers.dtype, pd.StringDtype)
    if not (is_text and answers.str.fullmatch(_PLAIN_NUMBER).all()):
        return answers
    numbers = to_numbers(pd.Series(answers)) + 0.0
    typed: pd.Index = pd.Index(numbers.astype(np.int64) if (numbers % 1 == 0).all() else numbers)
    return typed if typed.is_unique else answers


def spelt_like(
    gold: pd.Series, answers: pd.Index, sets: Sets, reading: Reading
) -> tuple[pd.Series, Sets]:
    """Gold answers in the spelling and type of the workers' `answers`, and `sets` with theirs.

    Those that are marked as missing are left out.
    """
    gold = gold[~_among(gold, reading.missing)]
    known = pd.Series(answers.astype(str))
    lists = lists_in(gold, reading.sets)
    labels = pd.Series([label for text in known for label in sets.get(text, [text])], dtype=str)
    if sets:
        joined = gold[~gold.isin([*labels, *sets])].str.split(rf"\s*(?:{re.escape(AND)}|[;|,])\s*")
        lists = joined.to_dict() | {index: some or [NO_LABEL] for index, some in lists.items()}
    if lists:
        gold, more = _spell_lists(gold, lists, np.zeros(len(gold), np.intp), labels)
        gold, sets = gold[gold != ""], {**more, **sets}
    if numbers_of(answers) is not None:
        gold = gold[~is_missing(gold)]
        if (numbers := to_numbers(gold)).isna().any():
            raise InputError(
                f"the gold answer {gold[numbers.isna()].min()!r} is not a number, as the "
                "workers' answers are. Correct it, or leave it empty if it is unknown."
            )
        if answers.dtype.kind in "iuf":
            return (numbers.astype(answers.dtype) if (numbers % 1 == 0).all() else numbers), sets
    if answers.dtype.kind == "b" and fold(gold).isin(["true", "false"]).all():
        return fold(gold) == "true", sets
    spellings = pd.concat([known, gold.sort_values(ascending=False)], ignore_index=True)
    return _keys(gold).map(spellings.groupby(_keys(spellings)).first()), sets


def _among(spellings: pd.Series, values: Sequence[str]) -> pd.Series:
    wanted = as_text(value for value in values if value)
    return _keys(spellings).isin(_keys(wanted)) if len(wanted) else spellings.isin(())


def _keys(spellings: pd.Series) -> pd.Series:
    """The same text for the same answer: cat and Cat, or 4, 4.0 and 4,0, but not 1.1 and 1.10."""
    keys = fold(spellings)
    numbers = keys[to_numbers(keys).notna()].str.replace("\N{MINUS SIGN}", "-")
    for pattern, plainer in (
        (",", "."),
        (r"^\+", ""),
        (r"^(-?)\.", r"\g<1>0."),
        (r"\.0*$", ""),
        ("^-0$", "0"),
    ):
        numbers = numbers.str.replace(pattern, plainer, regex=True)
    return keys.mask(keys.index.isin(numbers.index), numbers)


def _typed(spellings: pd.Series, numbers: pd.Series, kind: str) -> pd.Series:
    """Integers or floats, if those are written just as the answers were spelt."""
    if (numbers.abs() >= EXACT).any():
        return spellings
    came_typed = kind.endswith(("integer", "floating", "float"))
    choices = [numbers.astype(np.int64), numbers] if (numbers % 1 == 0).all() else [numbers]
    return next((c for c in choices if came_typed or (c.astype(str) == spellings).all()), spellings)


def _weights(codes: Codes, worker: Codes, task: Codes, size: int) -> Codes:
    """How many distinct rows have each code."""
    rows = np.sort((task * (worker.max() + 1) + worker) * size + codes)
    return np.bincount(rows[np.append(True, rows[1:] != rows[:-1])] % size, minlength=size)


def _commonest(spellings: pd.Series, keys: pd.Series, weights: Codes) -> pd.Series:
    """For each spelling, the commonest with its key. The shorter, then lower case, wins ties."""
    ranked = pd.DataFrame({"key": keys, "uses": weights, "spelling": spellings})
    ranked["uses"] = ranked.groupby("spelling")["uses"].transform("sum")
    ranked["brevity"] = -spellings.str.len()
    ranked = ranked.sort_values(["uses", "brevity", "spelling"], ascending=False)
    return ranked.groupby("key")["spelling"].transform("first").sort_index()


def _spell_lists(
    spellings: pd.Series,
    lists: dict[Any, list[str]],
    weights: Codes,
    usual: pd.Series | None = None,
) -> tuple[pd.Series, Sets]:
    """Each list as 'cat + dog', with its labels in their `usual` or else commonest spelling."""
    members = [lists.get(i, [text] if text else []) for i, text in spellings.to_dict().items()]
    labels = pd.Series([label for some in members for label in some], dtype=str)
    uses = np.repeat(weights, list(map(len, members)))
    if usual is not None:
        labels, uses = pd.concat([labels, usual], ignore_index=True), np.r_[uses, [1] * len(usual)]
    spelt = dict(zip(labels, _commonest(labels, _keys(labels), uses), strict=True))
    chosen = [tuple(sorted({spelt[label] for label in some} - {NO_LABEL})) for some in members]
    texts = [spell_set(kept) if some else "" for kept, some in zip(chosen, members, strict=True)]
    sets = {text: kept for text, kept in zip(texts, chosen, strict=True) if text and len(kept) != 1}
    return pd.Series(texts, spellings.index, dtype=str), sets


def _refuse_unclear_numbers(spellings: pd.Series) -> None:
    """1,250 needs another answer to show a decimal comma, and 1.250 needs that none does."""
    is_number = to_numbers(spellings).notna()
    unclear = spellings[spellings.str.fullmatch(_MAYBE_THOUSANDS)]
    clear = spellings[is_number].drop(unclear.index)
    comma, point = (bool(clear.str.contains(mark, regex=False).any()) for mark in ",.")
    with_comma = unclear.str.contains(",", regex=False)
    doubtful = unclear[(with_comma & (point or not comma)) | (~with_comma & comma)]
    grouped = spellings[~is_number & spellings.str.fullmatch(_GROUPED)]
    remedy = "Save the numbers with a decimal point and no thousands separator."
    if len(doubtful):
        mark = "comma" if "," in (example := doubtful.min()) else "point"
        raise InputError(
            f"the {mark} in the answer {example!r} could mark decimals or thousands. {remedy}"
        )
    if len(grouped):  # skipping them would leave out just the largest
        raise InputError(f"the answer {grouped.min()!r} has a thousands separator. {remedy}")
