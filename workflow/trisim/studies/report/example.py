"""The report's worked example of triplet similarity, computed by the engine itself."""

from typing import Any

from trisim.similarity.estimators import TripletSimRank

# Raters A and C share no film, but each agrees with B.
RATINGS = [("A", 1, 5), ("B", 1, 5), ("B", 2, 5), ("C", 2, 5), ("C", 3, 1), ("D", 3, 4)]


def worked_example() -> dict[str, Any]:
    """The ratings, the fitted model, and the terms of the similarity of raters A and C."""
    model = TripletSimRank(tol=1e-6).fit(RATINGS)
    terms = [
        (one, other, model.tasks_.loc[one[1], other[1]], model.answers_.loc[one[2], other[2]])
        for one in RATINGS
        for other in RATINGS
        if (one[0], other[0]) == ("A", "C")
    ]
    return {"ratings": RATINGS, "model": model, "terms": terms}
