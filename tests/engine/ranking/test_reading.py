"""The steps before scoring: cues, messages, turns and references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from answerpin.engine.markup import parse
from answerpin.engine.ranking import load_ranker
from answerpin.engine.ranking.acts import Act
from answerpin.engine.ranking.cues import CUES
from answerpin.engine.ranking.messages import TRAITS, read_message
from answerpin.engine.ranking.reading import ThreadReader
from answerpin.engine.ranking.turns import next_place, previous_place
from answerpin.engine.threads import Post, Thread


def read(text):
    return read_message(parse(text, "markdown"))


@pytest.mark.parametrize(
    ("text", "cues"),
    [
        ("it works", {"works"}),
        ("it doesn't work", {"not_works"}),
        ("no, it works", {"works"}),
        ("I hope it works", {"if_works"}),
        ("does it work?", {"if_works"}),
        ("it worked yesterday", {"if_works"}),
        ("no more errors", {"gone"}),
        ("thanks in advance", {"empty_thanks"}),
        ("not fixed, but it compiles", {"not_fixed", "contrast", "works"}),
        ("> it works\n\n`it works`", set()),
    ],
)
def test_cues_mind_negation_conditions_and_quotes(text, cues):
    traits = read(text).traits
    assert {cue for cue in CUES if traits[TRAITS.index(cue)]} == cues


@pytest.mark.parametrize(
    "text",
    [
        "thx, didnt work",
        "Hi Ann,\nThanks, didn’t work.\nRegards,\nBo",
        "THANKSSSS, did not work",
        "Thanks, did not work\nOn Mon, 3 May 2021 at 10:00, Ann wrote:\nthat fixed it",
    ],
)
def test_spelling_greetings_and_quoted_mail_make_no_difference(text):
    np.testing.assert_array_equal(read(text).words, read("Thanks, did not work").words)


@given(st.lists(st.booleans(), min_size=1, max_size=12))
def test_neighbours_equal_a_plain_search(mask):
    places = range(len(mask))
    assert next_place(np.array(mask)).tolist() == [
        next((j for j in places if j > i and mask[j]), len(mask)) for i in places
    ]
    assert previous_place(np.array(mask)).tolist() == [
        max((j for j in places[:i] if mask[j]), default=-1) for i in places
    ]


@pytest.mark.parametrize(
    ("body", "link", "meant"),
    [
        ("that worked", None, 1),
        ("that worked", "1", 0),
        ("@bo that worked", None, 0),
        ("bo: that worked", None, 0),
        ("Thanks Robert, that worked", None, 0),
        ("> raise the upload limit in the proxy settings\n\nthat worked", None, 0),
    ],
)
def test_a_reaction_means_the_latest_answer_unless_it_points_elsewhere(body, link, meant):
    ranker = load_ranker()
    replies = (
        Post("1", "You need to raise the upload limit in the proxy settings. Robert", "bo"),
        Post("2", "You need to compress the pictures before sending them.", "cy"),
        Post("3", body, "ann", reply_to=link),
    )
    thread = Thread(id="t", markup="markdown", question=Post("0", "Big files fail. Why?", "ann"), replies=replies)
    references = ThreadReader(ranker.reader).conversation(thread).references
    assert references.target[references.shares(ranker.reference_weights).argmax()] == meant


def readings(*lines):
    question, *replies = (Post(str(n), body, author) for n, (author, body) in enumerate(lines))
    thread = Thread(id="t", markup="markdown", question=question, replies=tuple(replies))
    return ThreadReader(load_ranker().reader).conversation(thread).readings


QUESTION = ("ann", "Big uploads fail with 413. Why?")
ADVICE = ("bo", "Raise the body size limit in the proxy settings.")
REPORT = ("ann", "I raised the body size limit in the proxy settings and uploads work now.")


def test_a_report_reads_more_like_a_confirmation_after_the_same_advice():
    advised, alone = readings(QUESTION, ADVICE, REPORT)[-1], readings(QUESTION, REPORT)[-1]
    assert advised[Act.CONFIRM] > 2 * alone[Act.CONFIRM]
    assert advised[Act.OWN_FIX] < alone[Act.OWN_FIX]


def test_later_messages_do_not_change_how_earlier_ones_are_read():
    lines = [QUESTION, ("ann", "It is nginx."), ADVICE, ("cy", "Same here."), REPORT, ("bo", "Glad to hear it.")]
    whole = readings(*lines)
    for count in range(1, len(whole)):
        np.testing.assert_allclose(readings(*lines[: count + 1]), whole[:count], atol=1e-5)
