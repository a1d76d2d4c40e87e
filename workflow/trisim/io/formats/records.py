"""Parse the formats that name their own fields: Parquet, JSON and Label Studio's nested JSON."""

import json
import re
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trisim.core.errors import InputError
from trisim.data.cells import as_text, cell_text
from trisim.data.notes import Notes
from trisim.io.formats.grids import HeaderFinder
from trisim.io.source import check_fits

Fields = dict[str, Any]
_AFTER_REVIEW = ("rejected", "accepted", "fixed_and_accepted", "updated")


def text_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn typed columns into text cells, with rows counted from 1."""
    cells = pd.DataFrame({str(name): as_text(column).array for name, column in frame.items()})
    return cells.set_axis(pd.RangeIndex(1, len(cells) + 1))


def parse_parquet(data: bytes) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        rows = file.metadata.num_rows
        check_fits(max(len(data), 8 * rows * file.metadata.num_columns), rows)
        frame = file.read().to_pandas(integer_object_nulls=True)  # floats would round long ids
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"is damaged Parquet ({error}). Get a whole copy of it.") from None
    return text_cells(frame.reset_index() if any(frame.index.names) else frame)


def parse_json(text: bytes, finder: HeaderFinder, notes: Notes) -> pd.DataFrame:
    """Parse an array of objects, JSON Lines, or one object of columns such as pandas writes."""
    check_fits(3 * len(text))  # Python's objects are larger than Arrow's
    source, visible, end = text.decode(), re.compile(r"\S"), 0
    # Decimals stay text, since 1.10 is not 1.1. But 7.0 is how a program writes the id 7.
    decoder = json.JSONDecoder(parse_float=lambda x: float(x) if float(x).is_integer() else x)
    records: list[Any] = []
    try:
        while start := visible.search(source, end):
            value, end = decoder.raw_decode(source, start.start())
            records += value if isinstance(value, list) else [value]
    except RecursionError:
        raise InputError("is JSON that is nested too deeply. Write a flat record a row.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno} is not JSON ({error.msg}). Correct it.") from None
    example = '{"worker": "w", "task": "t", "answer": "a"}'
    if not all(isinstance(record, dict) for record in records):
        raise InputError(f"each JSON record must be an object, such as {example}.")
    records = _label_studio_annotations(list(map(_as_task, records)), notes) or records
    if len(records) > 1 or {type(v) for r in records for v in r.values()} not in ({dict}, {list}):
        return text_cells(pd.DataFrame(records, dtype=object))
    if not finder.hits(list(records[0])):
        problem = "cannot tell what the keys of this JSON object are"
        raise InputError(f"{problem}. Write a record for each row, such as {example}.")
    return text_cells(pd.DataFrame({n: pd.Series(c, dtype=object) for n, c in records[0].items()}))


def _as_task(record: Fields) -> Fields:
    """Convert Label Studio's single annotations, and its old "completions", to its usual tasks."""
    if isinstance(record.get("task"), dict) and {"result", "completed_by"} <= record.keys():
        return {**record["task"], "annotations": [record]}
    return {"annotations": record["completions"], **record} if "completions" in record else record


def _label_studio_annotations(tasks: list[Fields], notes: Notes) -> list[Fields]:
    """Return a flat record for each annotation, or nothing if the tasks are not Label Studio's."""
    if not any((type(t.get("data")), type(t.get("annotations"))) == (dict, list) for t in tasks):
        return []
    try:
        records = [_flat(task, one) for task in tasks for one in task.get("annotations") or ()]
    except (AttributeError, KeyError, TypeError):
        raise InputError("is not laid out as a Label Studio export. Export it as JSON.") from None
    if not records:
        raise InputError("this Label Studio export has no annotations. Submit some, then export.")
    for kind in ("draft", "prediction"):
        notes.add_count("skipped {}", sum(len(task.get(f"{kind}s") or ()) for task in tasks), kind)
    return records


def _flat(task: Fields, annotation: Fields) -> Fields:
    author, action = annotation.get("completed_by"), annotation.get("last_action")
    results: dict[str, list[Any]] = {}
    for result in annotation.get("result") or ():
        if "from_name" in result:  # a relation between two regions has no such key
            results.setdefault(f"result.{result['from_name']}", []).append(result["value"])
    # Use the last review's verdict, unless `last_action` shows a verdict or a later revision.
    reviews = annotation.get("reviews") or [{}]
    last = max(reviews, key=lambda review: (review.get("created_at") or "", review.get("id") or 0))
    rejected = action == "rejected" if action in _AFTER_REVIEW else last.get("accepted") is False
    return {
        "id": task.get("id"),
        "completed_by": author.get("email") or author["id"] if isinstance(author, dict) else author,
        "was_cancelled": bool(annotation.get("was_cancelled") or rejected),
        "ground_truth": bool(annotation.get("ground_truth")),
        **{f"data.{name}": value for name, value in task["data"].items()},
        **{name: label_studio_answer(values) for name, values in results.items()},
    }


def label_studio_answer(result: Any) -> str:
    """Return the label, or the list of labels, in a result or in a CSV cell that holds its JSON."""
    if isinstance(result, str) and result.startswith(("[", "{")):
        with suppress(json.JSONDecodeError):
            result = json.loads(result)
    labels = [label for label in _labels(result) if label]
    return cell_text(labels) if len(labels) > 1 else "".join(labels)


def _labels(value: Any) -> list[str]:
    if isinstance(value, list):
        return [label for item in value for label in _labels(item)]
    if not isinstance(value, dict):
        return [cell_text(value)]
    if "taxonomy" in value:
        return [" > ".join(path) for path in value["taxonomy"]]
    kinds = [key for key in value if key.endswith("labels")]
    kinds += [key for key in ("choices", "rating", "number", "selected", "text") if key in value]
    return _labels(value[kinds[0]]) if kinds else [cell_text(value)]
