import pytest

from trisim.core.atomic import atomic_path


def test_a_finished_write_replaces_the_file(tmp_path):
    target = tmp_path / "new folder" / "table.csv"
    with atomic_path(target) as partial:
        assert partial.suffix == ".csv"
        partial.write_text("whole")
        assert not target.exists()
    assert list(target.parent.iterdir()) == [target]
    assert target.read_text() == "whole"


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    target = tmp_path / "table.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(target) as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"
