import pandas as pd
import pytest

from trisim.errors import InputError
from trisim.io.triplets import read_triplets


def test_ids_stay_text_and_empty_rows_go(tmp_path):
    (tmp_path / "a.csv").write_text("user,task,answer\n007,NA,0\n,,\n7,t,\n")
    triplets = read_triplets(tmp_path / "a.csv", worker="user")
    assert triplets.to_dict("records") == [{"worker": "007", "task": "NA", "answer": "0"}]


def test_parquet_is_read_and_a_missing_column_is_named(tmp_path):
    pd.DataFrame({"user": [1], "task": [2], "answer": [3]}).to_parquet(tmp_path / "a.parquet")
    assert read_triplets(tmp_path / "a.parquet", worker="user").to_numpy().tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match=r"no column 'worker'.*user, task, answer"):
        read_triplets(tmp_path / "a.parquet")
