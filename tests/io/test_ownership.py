import errno
import shutil
from pathlib import Path

import pandas as pd
import pytest

import trisim
from trisim.cli import main
from trisim.io.ownership import bare_table, check_own
from trisim.io.write import write_outputs, write_table

ANSWERS = str(Path(__file__).parents[2] / "examples" / "answers.csv")


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")
    for _ in range(2):  # the second run replaces the first's files
        assert main(["similarity", ANSWERS, "--out", str(folder)]) == 0
    return folder


@pytest.mark.parametrize("name", ["answers.parquet", "tasks.parquet", "report.html"])
def test_anothers_file_in_the_output_folder_survives(ours, tmp_path, capsys, name):
    folder = shutil.copytree(ours, tmp_path / "data")
    theirs = {
        "answers.parquet": pd.read_csv(ANSWERS).to_parquet(),
        "tasks.parquet": pd.read_parquet(ours / "tasks.parquet").assign(note="mine").to_parquet(),
        "report.html": b"<title>Similarity report</title>",
    }[name]
    (folder / name).write_bytes(theirs)
    assert main(["similarity", ANSWERS, "--out", str(folder), "--top", "1"]) == 2
    assert f"{name} exists, and trisim did not write it. Move it" in capsys.readouterr().err
    answers = trisim.read_triplets(ANSWERS)
    report = trisim.SimilarityReport(trisim.TripletSimRank().fit(answers), answers, top=1)
    with pytest.raises(trisim.InputError, match="did not write it"):
        report.save(folder)
    assert (folder / name).read_bytes() == theirs
    assert (folder / "workers.parquet").read_bytes() == (ours / "workers.parquet").read_bytes()
    (folder / name).rename(folder / "moved")
    report.save(folder)


def test_the_first_releases_page_is_ours(save):
    page = "<title>Similarity report: a.csv</title><p>Made by trisim, with the triplet similarity"
    assert check_own([save(page, "report.html")]) is None


def test_a_bare_table_has_nothing_beside_it(save, tmp_path):
    layouts = [["id", "text"]]
    assert len(bare_table(save("id,text\n1,a\n"), layouts).cells) == 1
    assert bare_table(save("id,text\n"), layouts).cells.empty
    for content in "Ring the library\n", "My title\nid,text\n1,a\n", "id,text,mine\n1,a,b\n":
        assert bare_table(save(content), layouts) is None
    write_table(pd.DataFrame({"id": ["1"], "text": "a"}), book := tmp_path / "a.xlsx")
    assert len(bare_table(book, layouts).cells) == 1
    with pd.ExcelWriter(book, mode="a", engine="openpyxl") as writer:
        pd.DataFrame({"mine": [1]}).to_excel(writer, sheet_name="notes")
    assert bare_table(book, layouts) is None


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.xlsx"])
def test_a_full_disk_is_named_with_the_path(tmp_path, monkeypatch, name):
    monkeypatch.setattr("trisim.core.atomic.uuid4", lambda: type("Id", (), {"hex": "full"}))
    (tmp_path / f".partial-full{Path(name).suffix}").symlink_to("/dev/full")
    with pytest.raises(OSError, match=f"cannot write .*{name}: the disk is full") as caught:
        write_outputs({tmp_path / "page.html": "", tmp_path / name: pd.DataFrame({"a": [1]})})
    assert caught.value.errno == errno.ENOSPC
    assert not list(tmp_path.iterdir())
