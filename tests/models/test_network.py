from itertools import repeat

import numpy as np

from answerpin.models.network import Network


def fitted(seed):
    """A network that has learnt whether two inputs share their sign. The third input is always missing."""
    rows = np.random.default_rng(0).normal(size=(400, 3)).astype(np.float32)
    rows[:, 2] = np.nan
    same = rows[:, :1] * rows[:, 1:2] > 0
    batch = rows, lambda scores: 1 / (1 + np.exp(-scores)) - same
    random = np.random.default_rng(seed)
    return Network.start(rows, 48, 1, random).fit(repeat(batch), 300, 0.1, random), rows, same


def test_it_learns_what_no_line_separates():
    network, rows, same = fitted(0)
    assert ((network.predict(rows) > 0) == same).mean() > 0.9


def test_an_average_predicts_the_mean():
    (first, rows, _), (second, _, _) = fitted(0), fitted(1)
    mean = (first.predict(rows) + second.predict(rows)) / 2
    np.testing.assert_allclose(Network.average([first, second]).predict(rows), mean, atol=1e-5)


def test_huge_inputs_are_clipped():
    network, _, _ = fitted(0)
    far, farther = network.predict(np.array([[1e3, 0, 0], [1e30, 0, 0]], np.float32))
    assert far == farther
