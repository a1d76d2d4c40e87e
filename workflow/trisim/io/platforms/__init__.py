"""Labelling platforms' exports. To add one, write a function like `toloka` for `recognise`."""

from trisim.data import names
from trisim.data.table import Table
from trisim.io.platforms.argilla import argilla
from trisim.io.platforms.export import Export
from trisim.io.platforms.flat import appen, label_studio_csv
from trisim.io.platforms.marked import doccano, label_studio_json, prodigy, toloka
from trisim.io.platforms.mturk import mechanical_turk

_READ = (
    mechanical_turk, toloka, label_studio_json, label_studio_csv, appen, prodigy, argilla, doccano,
)  # fmt: skip
_SURVEY = (
    "Keep only a column that names each respondent, headed worker, and the questions' columns, "
    "under a single row of names."
)
_LONG = "Turn it into a table with the columns worker, task and answer."
# Each of these would pass for a plain table, and be misread. They are known by their columns.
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


def recognise(table: Table) -> Export | None:
    """Describe the export that `table` is, if it is one, and make its answers plain text."""
    columns = {names.plain(name): name for name in table.cells.columns}
    for describe in _READ:
        if export := describe(table, columns):
            article = "an" if export.platform.startswith("A") else "a"
            table.notes.add(f"recognised {article} {export.platform} export")
            return export
    for platform, signature, remedy in _REFUSED:
        if columns.keys() >= set(signature.split()):
            raise table.error(f"this is an export of {platform}, which is not read. {remedy}")
    return None
