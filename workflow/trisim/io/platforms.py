"""Recognise labelling platforms' exports. To add one, write a function like `_toloka`."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from trisim.data import names
from trisim.data.answers import EMPTY_LIST, NO_LABEL
from trisim.data.cells import as_text, cell_text, is_missing, parse_nested, yes_no
from trisim.data.columns import is_remark
from trisim.data.table import Table
from trisim.io.formats.records import label_studio_answer, text_cells

Columns = dict[str, str]  # maps a short name ("image") to the column's full name ("INPUT:image")
_NOT_VOTES = ("rejected", "skipped", "expired", "active", "draft", "discarded")
_PROSE_WORDS = 6  # a label has fewer words, on average
_PRODIGY_DRAWING = r".*manual|blocks|relations|text_input|review|pages"
_PRODIGY_OWN = "accept|answer|config|flagged|user_input|score|priority|meta|label|options|_.*"
_ARGILLA_RESPONSES = re.compile(r"(?:\{.{,200}?)?\[\{.*?\bvalue\b", re.DOTALL)
_SURVEY = (
    "Keep only a column that names each respondent, headed worker, and the questions' columns, "
    "under a single row of names."
)
_LONG = "Turn it into a table with the columns worker, task and answer."
# These exports would be misread as plain tables, so they are recognised by column and refused.
_REFUSED = (
    ("Qualtrics", "startdate responseid", _SURVEY),
    ("SurveyMonkey", "respondentid collectorid", _SURVEY),
    ("LimeSurvey", "lastpage startlanguage", _SURVEY),
    ("Labelbox", "datarow projects", _LONG),
    ("Labelbox", "labeleddata createdby", _LONG),
    ("Zooniverse", "classificationid subjectids annotations", _LONG),
    ("Scale", "taskid params response", _LONG),
    ("SageMaker Ground Truth", "sourceref", _LONG),
)


@dataclass
class Export:
    """What a platform's columns mean. `io.propose` turns this into a `Reading`."""

    platform: str
    worker: str | None
    task: str | None  # the platform's own task id
    inputs: Columns  # what the workers were shown
    outputs: Columns  # every field that could be the answer
    rejected: pd.Series  # True for each row that is rejected, cancelled or unfinished
    gold: Columns = field(default_factory=dict)  # the column of right answers, by answer column
    by_input: bool = False  # True to prefer an input field, such as the image's URL, to `task`
    sets: str | None = None  # what the platform puts between several labels
    missing: Sequence[str] = ()  # the values that the platform writes for no answer
    empty: str = ""  # the value to put in place of an empty answer


def recognise(table: Table) -> Export | None:
    """Identify the platform that exported `table`, if any, and flatten its answers in place."""
    columns = {names.plain(name): name for name in table.cells.columns}
    for describe in _PLATFORMS:
        if export := describe(table, columns):
            article = "an" if export.platform.startswith("A") else "a"
            table.notes.add(f"recognised {article} {export.platform} export")
            return export
    for platform, signature, remedy in _REFUSED:
        if columns.keys() >= set(signature.split()):
            raise table.error(f"this is an export of {platform}, which is not read. {remedy}")
    return None


def _prefixed(table: Table, prefix: str) -> Columns:
    return {n[len(prefix) :]: n for n in table.cells.columns if n.lower().startswith(prefix)}


def _not_votes(table: Table, status: str | None = None) -> pd.Series:
    """Flag the rows whose `status` column, if there is one, says rejected or unfinished."""
    if status is None:
        return pd.Series(False, table.cells.index)
    return table.cells[status].str.strip().str.lower().isin(_NOT_VOTES)


def _toloka(table: Table, columns: Columns) -> Export | None:
    inputs, fields = _prefixed(table, "input:"), _prefixed(table, "output:")
    if not (inputs and fields):
        return None
    rejected = _not_votes(table, columns.get("assignmentstatus"))
    if verdict := columns.get("acceptverdict"):  # filled in by a requester who reviews offline
        refused = table.cells[verdict].str.strip().isin(["-", "\N{MINUS SIGN}", "\N{EN DASH}"])
        if page := columns.get("assignmentassignmentid"):  # a verdict covers a whole page
            refused |= table.cells[page].isin(set(table.cells[page][refused]) - {""})
        rejected |= refused
    gold = {fields[key]: n for key, n in _prefixed(table, "golden:").items() if key in fields}
    worker, task = columns.get("assignmentworkerid"), columns.get("assignmenttaskid")
    return Export("Toloka", worker, task, inputs, fields, rejected, gold, by_input=True, sets=",")


def _mechanical_turk(table: Table, columns: Columns) -> Export | None:
    if not (worker := columns.get("workerid")) or not _prefixed(table, "answer."):
        return None
    if packed := columns.get("answertaskanswers"):
        table.cells = table.cells.drop(columns=packed).join(_unpacked_forms(table, packed))
    for name in _prefixed(table, "answer.").values():
        table.cells[name] = table.cells[name].replace("{}", "")  # MTurk writes {} for no answer
    fields = _join_buttons(table, _prefixed(table, "answer."))
    rejected = _not_votes(table, columns.get("assignmentstatus"))
    if reason := columns.get("reject"):  # filled in by a requester who reviews offline
        reasons = table.cells[reason].str.strip()
        rejected |= (reasons != "") & ~is_missing(reasons)  # R saves an empty column as NA
    parts = columns.get("hitid"), _prefixed(table, "input."), fields, rejected
    return Export("Mechanical Turk", worker, *parts, by_input=True, sets="|")


def _unpacked_forms(table: Table, column: str) -> pd.DataFrame:
    """Expand the JSON answers of Mechanical Turk's crowd-form into ordinary `Answer.` columns."""
    forms, (codes, _) = [], table.cells[column].factorize()
    for row, cell in table.cells[column].drop_duplicates().items():
        try:
            form = json.loads(cell or "{}")
            forms.append(dict(form[0] if form and isinstance(form, list) else form))
        except (ValueError, TypeError):
            raise table.error(f"{column} is not a form's JSON. Download it again.", row) from None
    distinct = text_cells(pd.json_normalize(forms)).add_prefix("Answer.")
    return distinct.take(codes).set_axis(table.cells.index)


def _join_buttons(table: Table, fields: Columns) -> Columns:
    """Combine each group of true/false button columns, named "NAME.VALUE", into one answer.

    The buttons of a group either share a name ("pet.cat", "pet.dog") or have one each ("cat.on",
    "dog.on"). Check boxes that share a name give a set of labels.
    """
    groups, cells = dict[str, Columns](), table.cells
    for short, column in fields.items():
        if "." in short and cells[column].str.lower().isin(["true", "false", ""]).all():
            name, value = short.rsplit(".", 1)
            groups.setdefault(name, {})[value] = column
    lone = {name: group.popitem() for name, group in groups.items() if len(group) == 1}
    own_names = dict(lone.values())  # buttons with a name each are labelled by their values
    if len(own_names) == 1:
        own_names = {name: column for name, (_, column) in lone.items()}
    elif len(own_names) < len(lone):
        own_names = {f"{name}.{value}": column for name, (value, column) in lone.items()}
    for question, options in [*groups.items(), ("choice", own_names)]:
        ticks = pd.DataFrame({key: yes_no(cells[name]) == 1 for key, name in options.items()})
        single, joined = (ticks.sum(axis=1) <= 1).all(), f"Answer.{question}"
        if len(options) > 1 and joined not in cells and (single or options is not own_names):
            shown = (cells[[*options.values()]] != "").any(axis=1)
            chosen = [list(ticks.columns[row]) for row in ticks.to_numpy()]
            texts = ["".join(c) if single else cell_text(c or [NO_LABEL]) for c in chosen]
            cells[joined] = pd.Series(texts, ticks.index).where(shown, "")
            fields = {s: n for s, n in fields.items() if n not in options.values()}
            fields[question] = joined
    return fields


def _label_studio_json(table: Table, columns: Columns) -> Export | None:
    """Recognise Label Studio's JSON, which `formats.records` has flattened to annotation rows."""
    if not {"id", "completed_by", "was_cancelled", "ground_truth"} <= set(cells := table.cells):
        return None
    inputs, fields = _prefixed(table, "data."), _prefixed(table, "result.")
    rejected = cells["was_cancelled"] == "True"
    gold = {name: f"ground_truth.{short}" for short, name in fields.items()}
    for name, column in gold.items():
        cells[column] = cells[name].where(cells["ground_truth"] == "True", "")
    parts = inputs, fields, rejected, gold
    return Export("Label Studio", "completed_by", "id", *parts, empty=EMPTY_LIST)


def _label_studio_csv(table: Table, columns: Columns) -> Export | None:
    own = "id", "annotator", "annotationid", "leadtime", "updatedat", "createdat", "agreement"
    if not (columns.keys() >= {*own[:3]} and columns.keys() & {"leadtime", "updatedat"}):
        return None
    others = [name for name in table.cells.columns if names.plain(name) not in own]
    inputs, fields = _sort_fields(table, columns["id"], others)
    for name in {*others} - {*inputs} | {*fields}:
        table.cells[name] = table.cells[name].map(label_studio_answer)
    parts = inputs, fields, _not_votes(table)  # cancelled annotations are not exported
    return Export("Label Studio", columns["annotator"], columns["id"], *parts, empty=EMPTY_LIST)


def _appen(table: Table, columns: Columns) -> Export | None:
    """Recognise an export of Appen, formerly called Figure Eight and CrowdFlower."""
    own = [columns.get(name) for name in ("workerid", "unitid", "tainted", "trust")]
    worker, task, tainted, trust = own
    if not (worker and task and (tainted or trust)):
        return None
    cells, is_own = table.cells, re.compile(r"^_|(_gold|_gold_reason|__golden)$").search
    others = [name for name in cells.columns if name not in own and not is_own(name)]
    gold = {name: f"{name}_gold" for name in others if f"{name}_gold" in cells}
    inputs, fields = _sort_fields(table, task, others, questions=list(gold))
    for key in gold.values():  # a test question that accepts several answers has no right one
        cells[key] = cells[key].mask(cells[key].str.contains("\n"), "")
    rejected = yes_no(cells[tainted]) == 1 if tainted else _not_votes(table)
    return Export("Appen", worker, task, inputs, fields, rejected, gold, sets="\n")


def _sort_fields(
    table: Table, task: str, fields: list[str], questions: Sequence[str] = ()
) -> tuple[Columns, Columns]:
    """Return an export's fields that were shown to workers, and those that may hold their answers.

    A field that differs between the rows of one task was entered by workers. A field that does not
    may be in both results, because it could be an answer on which all workers agree.
    """
    cells = table.cells[[task, *fields]].apply(as_text)
    varies, tasks = cells.groupby(task)[fields].nunique().max() > 1, cells.drop_duplicates(task)
    entered = [name for name in fields if varies[name] and names.plain(name) not in names.COMMENT]
    labels = questions or [n for n in fields if _holds_labels((cells if varies[n] else tasks)[n])]
    rivals = [name for name in labels if not varies[name] and len(fields) > 1]
    if {*entered} & {*labels}:  # an answer was found, so a constant field is not one
        rivals = [name for name in rivals if tasks[name].nunique() > 1]
    possible = entered + rivals if labels else []
    inputs = [name for name in fields if not varies[name] and [name] != possible]
    return {name: name for name in inputs}, {name: name for name in possible}


def _holds_labels(cells: pd.Series) -> bool:
    """Whether a column could hold labels, and not files, prose, or each task's own text or id."""
    name, filled = str(cells.name), cells[cells != ""].map(label_studio_answer)
    if filled.empty or is_remark(name) or names.plain(name) in names.TASK:
        return False
    is_file = filled.str.contains(r"://|^/|\.[A-Za-z]\w{1,3}$").all()
    is_own = filled.is_unique and (len(filled) > 5 or filled.str.contains(" ").all())
    is_long = filled.str.count(" ").mean() + 1 > _PROSE_WORDS
    return not (is_file or is_own or (is_long and filled.nunique() > len(filled) / 2))


def _prodigy(table: Table, columns: Columns) -> Export | None:
    """Recognise Prodigy. The label is the chosen options, or else the accept or reject button."""
    if not {"_input_hash", "_task_hash", "answer"} <= set(cells := table.cells):
        return None
    if "accept" in cells and (cells["accept"] != "")[cells["answer"] == "accept"].all():
        answer, rejected = "accept", cells["answer"] != "accept"
        if "options" in cells:  # Prodigy's hash changes when the same options are shuffled
            unordered = {c: sorted(map(str, parse_nested(c) or ())) for c in set(cells["options"])}
            cells["options"] = cells["options"].map(unordered).astype(str)
            asked = list(cells.filter(["_input_hash", "options", "label", "spans"]))
            cells["_task_hash"] = cells.groupby(asked)["_task_hash"].transform("min")
    else:
        answer, rejected = "answer", cells["answer"] == "ignore"
        drawn = "spans" in cells and cells.groupby("_task_hash")["spans"].nunique().max() > 1
        views = cells.get("_view_id", pd.Series([""]))
        if drawn or "accept" in cells or views.str.fullmatch(_PRODIGY_DRAWING).any():
            raise table.error(
                "this Prodigy export holds spans, typed text or a mix of tasks, which trisim does "
                "not read. Export a data set of choices, or of accept and reject, by itself."
            )
    ids = cells.filter(["_annotator_id", "_session_id"])
    worker = next((name for name in ids.columns if (ids[name] != "").any()), None)
    inputs = {n: n for n in cells.columns if n == "_task_hash" or not re.fullmatch(_PRODIGY_OWN, n)}
    return Export(
        "Prodigy", worker, "_task_hash", inputs, {answer: answer}, rejected, by_input=True
    )


def _argilla(table: Table, columns: Columns) -> Export | None:
    """Recognise Argilla, and expand its row for each task into a row for each worker's response."""
    cells = table.cells
    flat = [name for name in cells.columns if name.endswith(".responses.users")]
    nested = [
        name
        for name in cells.columns
        if any("user_id" in cell and _ARGILLA_RESPONSES.match(cell) for cell in cells[name][:200])
    ]
    if not (flat or nested):
        return None
    try:
        responses = list(_argilla_responses(cells, flat, [] if flat else nested))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise table.error("the responses are not laid out as Argilla's. Export again.") from None
    long = pd.DataFrame(responses, None, ["row", "user_id", "question", "value", "status"], object)
    if long.empty:
        raise table.error("this Argilla export has no responses. Submit some, then export.")
    if long["status"].isna().any():
        raise table.error(
            "Argilla's nested export does not say which responses are drafts or discarded. Export "
            "flat records instead, with records.to_datasets() or records.to_list(flatten=True)."
        )
    long["value"] = long.groupby("question")["value"].transform(_argilla_cells)
    given = long.groupby(["row", "user_id", "status", "question"])["value"].last()
    wide = given.unstack(fill_value="").add_suffix(".responses").reset_index([1, 2]).astype(str)
    data = cells.drop(columns=[*nested, *cells.filter(regex=r"\.responses|suggestion|^status$")])
    keys = [name for name in ("id", "external_id") if name in data and (data[name] != "").all()]
    data = data if keys else data.assign(row=data.index.astype(str))
    table.cells = data.loc[wide.index].assign(**{str(n): c.array for n, c in wide.items()})
    fields = {name.removesuffix(".responses"): name for name in wide.columns[2:]}
    parts = {name: name for name in data.columns}, fields, _not_votes(table, "status")
    return Export("Argilla", "user_id", [*keys, "row"][0], *parts)


def _argilla_responses(cells: pd.DataFrame, flat: list[str], nested: list[str]) -> Iterator[Any]:
    """Yield the row, user, question, value and status of each response."""
    for question in (name.removesuffix(".responses.users") for name in flat):  # parallel lists
        wanted = [f"{question}.responses{end}" for end in ("", ".users", ".status")]
        for row, *lists in cells.reindex(columns=wanted, fill_value="").itertuples():
            values, users, states = (parse_nested(cell or "[]") for cell in lists)
            for value, user, status in zip(values, users, states or [""] * len(users), strict=True):
                yield row, cell_text(user), question, value, status or ""
    for column in nested:  # a list of objects for each question
        for row, cell in cells[column].items():
            found = parse_nested(cell) if cell else {}
            for question, some in found.items() if isinstance(found, dict) else [(column, found)]:
                for one in some or ():
                    yield row, cell_text(one["user_id"]), question, one["value"], one.get("status")


def _argilla_cells(values: pd.Series) -> pd.Series:
    """Convert the answers to one Argilla question to text.

    If there are over five and all list the same options, they are rankings, written as "a > b > c".
    """
    options = {frozenset(map(str, v)) if isinstance(v, list) else frozenset() for v in values}
    is_ranking = len(options) == 1 and len(options.pop()) > 1 and len(values) > 5
    return values.map(lambda v: " > ".join(map(cell_text, v)) if is_ranking else cell_text(v))


def _doccano(table: Table, columns: Columns) -> Export | None:
    """Recognise doccano, where each worker's file lists every text, with [] if it is unlabelled."""
    inputs = {name: name for name in ("id", "text", "data") if name in table.cells}
    fits = {"id", "label"} <= {*table.cells} and len(inputs) > 1 and not names.WORKER & {*columns}
    if not (fits and table.cells["label"].str.startswith("[").all()):
        return None
    parts = inputs, {"label": "label"}, _not_votes(table)
    return Export("doccano", None, "id", *parts, missing=[EMPTY_LIST])


_PLATFORMS = (
    _mechanical_turk, _toloka, _label_studio_json, _label_studio_csv, _appen, _prodigy, _argilla,
    _doccano,
)  # fmt: skip
