"""Every private name of scikit-learn that Covey uses, so that a change there is mended here.

They give the estimators scikit-learn's own validation of parameters and weights, and its messages.
"""

from typing import Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

__all__ = ["Interval", "StrOptions", "ValidatedEstimator", "check_sample_weight", "constraints_of"]


def constraints_of(estimator: Any) -> dict[str, list[Any]]:
    """Return the allowed values of each parameter of one of scikit-learn's estimators."""
    return estimator._parameter_constraints


class ValidatedEstimator(BaseEstimator):
    """An estimator whose `_check_parameters` validates its parameters against `_constraints`."""

    _constraints: ClassVar[dict[str, list[Any]]]
    _parameter_constraints = property(lambda self: self._constraints)
    _check_parameters = BaseEstimator._validate_params
