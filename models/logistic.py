"""Logistic regression that corrects given log-odds, from labels that may be uncertain."""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

Floats = NDArray[np.float64]

_STEPS = 100


def fit(features: sparse.csr_array, log_odds: Floats, evidence: Floats, weights: Floats, spreads: Floats) -> Floats:
    """The likeliest weight of each feature, under normal priors around zero with the standard deviations `spreads`.

    `evidence` is the log of how much likelier a row's label is if the row is positive than if it is negative:
    large for a sure positive, zero where the label says nothing.
    """

    def objective(point: Floats) -> tuple[float, Floats]:
        before = log_odds + features @ (point * spreads)
        after = before + evidence
        loss = weights @ (np.logaddexp(0, before) - np.logaddexp(0, after)) + point @ point / 2
        errors = weights * (special.expit(before) - special.expit(after))
        return float(loss), errors @ features * spreads + point

    options = {"maxiter": _STEPS, "gtol": 1e-3}
    best: Floats = optimize.minimize(objective, np.zeros_like(spreads), jac=True, method="L-BFGS-B", options=options).x
    return best * spreads
