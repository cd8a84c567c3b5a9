import numpy as np
from scipy import sparse, special

from answerpin.models.logistic import fit

TRUTH, ROWS = np.array([1.5, -1.0]), 6000


def sample():
    draw = np.random.default_rng(0)
    log_odds, features = draw.normal(size=ROWS), draw.normal(size=(ROWS, 2))
    return draw, log_odds, sparse.csr_array(features), draw.random(ROWS) < special.expit(log_odds + features @ TRUTH)


def test_it_recovers_the_weights_that_made_the_data():
    _, log_odds, features, positive = sample()
    weights = fit(features, log_odds, np.where(positive, 12, -12), np.ones(ROWS), np.full(2, 3.0))
    assert np.allclose(weights, TRUTH, atol=0.1)


def test_it_recovers_them_when_only_half_the_positives_are_labelled():
    draw, log_odds, features, positive = sample()
    evidence = np.where(positive & (draw.random(ROWS) < 0.5), 12, np.log(0.5))
    assert np.allclose(fit(features, log_odds, evidence, np.ones(ROWS), np.full(2, 3.0)), TRUTH, atol=0.2)


def test_the_prior_bounds_what_one_row_can_do():
    (weight,) = fit(sparse.csr_array([[1.0]]), np.zeros(1), np.array([12.0]), np.ones(1), np.array([0.5]))
    assert abs(weight - 0.25 * special.expit(-weight)) < 0.005
