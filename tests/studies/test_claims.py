import pytest

from trisim.studies.config import STUDIES

pytestmark = pytest.mark.parametrize("study", STUDIES.values(), ids=list(STUDIES))


def test_only_the_papers_claims_name_a_place_in_it_as_their_source(study):
    checks = [check for topic in study.topics for check in topic.checks()]
    assert {check.ours for check in checks} == {True, False}
    for check in checks:
        assert check.source.endswith(".")
        assert check.source.startswith(("Section", "Table", "Figure")) != check.ours


def test_exhibits_have_files_and_titles_of_their_own(study):
    def exhibits(of):
        return [exhibit for topic in of.topics for exhibit in topic.exhibits]

    others = [(o, e) for o in STUDIES.values() if o is not study for e in exhibits(o)]
    assert len(study.captions) == len(exhibits(study))
    for exhibit in exhibits(study):
        assert study.captions[exhibit.name].endswith(".")
        assert study.files_of(exhibit) not in [other.files_of(e) for other, e in others]
        assert study.title_of(exhibit) not in [other.title_of(e) for other, e in others]
