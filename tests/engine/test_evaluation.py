import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from answerpin.engine.evaluation import metrics as evaluation
from answerpin.engine.evaluation.metrics import Scored
from answerpin.engine.predictions import RankedReply, Ranking
from answerpin.engine.threads import Post, Thread


def thread(*replies, accepted=("1",)):
    posts = tuple(Post(str(number), body, author) for number, (author, body) in enumerate(replies, 1))
    return Thread(id="t", markup="markdown", question=Post("0", "Why?", "ann"), replies=posts, accepted=accepted)


PAIR = thread(("bo", "a"), ("cy", "b"))
TALK = thread(
    ("ann", "I forgot to say that it only happens on a very large machine"),
    ("bo", "Logs?"),
    ("cy", "Raise the limit in the config"),
    ("ann", "Thanks!"),
    ("di", "Same here"),
)


@pytest.mark.parametrize(
    ("rule", "place"),
    [(evaluation.first_reply, 1), (evaluation.longest_reply, 2), (evaluation.thanked_reply, 2)],
)
def test_rules_pass_over_the_asker(rule, place):
    assert rule(TALK).tolist() == [float(number == place) for number in range(5)]


def test_without_thanks_the_last_helper_is_picked():
    quoted = thread(("bo", "Use a set"), ("ann", "> thanks\n\nWhich set?"), ("cy", "A frozen one"), ("ann", "Hm"))
    assert evaluation.thanked_reply(quoted).argmax() == 2


@pytest.mark.parametrize("rule", evaluation.RULES.values())
def test_rules_pick_something_when_only_the_asker_spoke(rule):
    assert rule(thread(("ann", "Anyone?"), ("ann", "Fixed it"))).sum() == 1


def test_a_tie_is_a_fair_draw():
    assert evaluation.top1_hits([PAIR, PAIR, PAIR], [[1, 1], [2, 1], [1, 2]]).tolist() == [0.5, 1, 0]


def test_a_mark_on_no_reply_is_no_contest():
    assert evaluation.is_contest(PAIR)
    assert not evaluation.is_contest(PAIR.prefix(1))
    assert not evaluation.is_contest(thread(("bo", "a"), ("cy", "b"), accepted=("deleted",)))


def test_probabilities_follow_the_thread_not_the_ranking():
    ranking = Ranking((RankedReply("2", 0.7), RankedReply("1", 0.2)), 0.1)
    assert evaluation.probabilities(PAIR, ranking).tolist() == [0.2, 0.7]


@settings(max_examples=8)
@given(st.lists(st.tuples(*[st.sampled_from([0.0, 0.2, 0.5, 0.7, 1.0])] * 2), min_size=2, max_size=12))
def test_measures_agree_with_scikit_learn(scores):
    scored = Scored([PAIR] * len(scores), scores)
    found = {name: estimate.value for name, estimate in scored.measures().items()}
    truth, predicted = scored.labels, scored.scores > 0.5
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(truth, scored.scores))
    assert found["auc"] == pytest.approx(metrics.auc(*scored.roc()))
    assert found["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    expected = metrics.precision_recall_fscore_support(truth, predicted, labels=[False, True], zero_division=np.nan)
    for measure, pair in zip(("precision", "recall", "f"), expected, strict=False):
        assert [found[f"rejected_{measure}"], found[f"accepted_{measure}"]] == pytest.approx(pair, nan_ok=True)


def test_calibration_error_and_the_always_reject_accuracy():
    scored = Scored([TALK], [[0.9, 0.05, 0.05, 0.05, 0.05]])
    assert scored.measures()["always_reject_accuracy"].value == pytest.approx(0.8)
    assert scored.measures()["calibration_error"].value == pytest.approx((0.1 + 4 * 0.05) / 5)
    assert np.allclose(scored.reliability(), [[0.05, 0.9], [0, 1]])


def test_the_interval_matches_the_binomial_one():
    estimate = evaluation.mean([1] * 240 + [0] * 160)
    assert estimate == pytest.approx((0.6, 0.552, 0.648), abs=0.006)


def test_intervals_resample_threads_not_replies():
    crowd = thread(*[("bo", "a")] * 50, accepted=())
    accuracy = Scored([crowd, crowd], [[0.0] * 50, [1.0] * 50]).measures()["accuracy"]
    assert accuracy == (0.5, 0, 1)
