"""The base of every estimator.

Importing scikit-learn takes about half a second, so only the estimators' modules import this one.
"""

from typing import TYPE_CHECKING, Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted


class Estimator(BaseEstimator):  # type: ignore[misc]
    """The base class of the estimators. Reading a result before `fit` raises NotFittedError."""

    notes_: list[str]  # what was guessed, dropped or merged in the input; every fit sets it

    def __sklearn_is_fitted__(self) -> bool:
        return "notes_" in vars(self)

    def _check_fitted(self) -> None:
        check_is_fitted(self, msg="This %(name)s is not fitted. Call fit first.")

    if not TYPE_CHECKING:  # If mypy saw `__getattr__`, it would accept any attribute.

        def __getattr__(self, name: str) -> Any:
            if name.endswith("_") and not name.startswith("_"):
                self._check_fitted()
            return object.__getattribute__(self, name)
