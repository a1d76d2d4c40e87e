import csv
import io

import openpyxl
import pandas as pd
import pytest

from trisim.core.errors import InputError
from trisim.core.outputs import check_outputs
from trisim.io.table import read_table
from trisim.io.write import to_csv, write_outputs, write_table

RISKY = ["=1+1", "+a", "-a", "@SUM(A1)", "'=1", "-1+2"]
HARMLESS = [
    "007",
    "-1",
    "+1.5",
    "'tis",
    "'-1",
    "<script>",
    "$x$",
    "a b; c",
    "犬",
    "http://a.example",
]
TABLE = pd.DataFrame({"id": RISKY + HARMLESS, "=value": -1.5, "tied": True})


@pytest.mark.parametrize("dtype", [str, object, "category"])
def test_csv_neutralises_formulas_and_nothing_else(dtype):
    header, *rows = csv.reader(io.StringIO(to_csv(TABLE.astype({"id": dtype}))))
    assert header == ["id", "'=value", "tied"]
    assert rows == [[cell, "-1.5", "True"] for cell in ["'" + x for x in RISKY] + HARMLESS]


def test_xlsx_has_text_cells(tmp_path):
    write_table(TABLE, tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        (x, "s") for x in TABLE["id"]
    ]
    assert [cell.value for cell in sheet[2]] == ["=1+1", -1.5, True]


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "A.XLSX"])
def test_outputs_read_back_and_are_the_same_each_time(tmp_path, name):
    write_table(TABLE, tmp_path / name)
    first = (tmp_path / name).read_bytes()
    assert read_table(tmp_path / name).cells["id"].tolist() == RISKY + HARMLESS
    write_table(TABLE, tmp_path / name)
    assert (tmp_path / name).read_bytes() == first
    write_table(TABLE.head(0), tmp_path / name)


def test_one_failure_leaves_every_output_as_it_was(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    long = pd.DataFrame({"text": ["x" * 40_000]})
    outputs = {"a.csv": TABLE, "page.html": "<p>", "b.xlsx": long}
    with pytest.raises(InputError, match=r"b\.xlsx.*Excel cell"):
        write_outputs({tmp_path / name: content for name, content in outputs.items()})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "old"}


def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "a.csv").touch(0o600)
    write_table(TABLE, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("outputs", "message"),
    [
        (["in.csv"], "also an input"),
        (["link.csv"], "also an input"),
        (["new/../in.csv"], "also an input"),
        (["out.txt"], r"\.csv, \.parquet, \.xlsx"),
        (["."], "is a folder"),
        (["in.csv/out.csv"], "is a file"),
        (["a.csv", "./a.csv"], "two outputs"),
    ],
)
def test_bad_outputs_are_refused_up_front(tmp_path, monkeypatch, outputs, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").touch()
    (tmp_path / "link.csv").symlink_to("in.csv")
    with pytest.raises(InputError, match=message):
        check_outputs([None, *outputs], ["in.csv", None, "-"])
