import tarfile
import zipfile

import pandas as pd
import pytest

from trisim.core.errors import InputError
from trisim.studies.archives import checked_file, sha256_of
from trisim.studies.config import RatingDataset
from trisim.studies.ratings.ingest import ingest
from trisim.studies.settings import Source

RATINGS = "worker,task,answer\nb,1,0\na,1,3.5\na,1,3.5\n"


def ingest_file(file, sha256=None, **settings):
    return ingest(RatingDataset(source=Source(path=file, sha256=sha256), **settings), file)


@pytest.fixture
def site(tmp_path):
    folder = tmp_path / "site"
    folder.mkdir()
    (folder / "ratings.csv").write_text(RATINGS)
    return folder


def test_a_member_is_taken_from_a_source_archive(site):
    with tarfile.open(site / "a.tar.gz", "w:gz") as tar:
        tar.add(site / "ratings.csv", "a/ratings.csv")
    with checked_file(site / "a.tar.gz", sha256_of(site / "a.tar.gz"), "a/ratings.csv") as member:
        assert member.read_text() == RATINGS


def test_ingest_sorts_rounds_and_drops_repeats(site, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(site / "ratings.csv", "data/ratings.csv")
    ratings = ingest_file(tmp_path / "a.zip", member="data/ratings.csv", round_up=True)
    assert ratings.to_numpy().tolist() == [["a", "1", 4], ["b", "1", 0]]
    with pytest.raises(InputError, match="no member 'other'"):
        ingest_file(tmp_path / "a.zip", member="other")


@pytest.mark.parametrize(
    ("rows", "cause"), [("", "no rows"), ("a,1,good", "like 'good'"), ("a,1,inf", "'inf'")]
)
def test_ingest_refuses_what_is_not_ratings(tmp_path, rows, cause):
    (tmp_path / "a.csv").write_text(f"worker,task,answer\n{rows}")
    with pytest.raises(InputError, match=cause):
        ingest_file(tmp_path / "a.csv")


def test_a_pickle_is_opened_only_after_its_checksum_passes(site, tmp_path, monkeypatch):
    file = tmp_path / "a.pkl.compress"
    pd.read_csv(site / "ratings.csv").to_pickle(file, compression="xz")
    assert len(ingest_file(file, sha256_of(file))) == 2
    monkeypatch.setattr(pd, "read_pickle", lambda *_, **__: pytest.fail("unpickled"))
    for sha256, cause in (None, "only if its source has a sha256"), ("0" * 64, "has SHA-256"):
        with pytest.raises(InputError, match=cause):
            ingest_file(file, sha256)
