"""Whatever members type, nothing in the engine crashes."""

from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from answerpin.engine.markup import heading
from answerpin.engine.quality import load_grader
from answerpin.engine.ranking import load_ranker
from answerpin.engine.similarity import read_question
from answerpin.engine.threads import Markup, Post, Thread
from answerpin.engine.tips import find_tips

PIECES = [
    *"`[]()<>*_~|\"'@:#\\&!?.\n\r\t\0 é😀\u202e",
    "```", "```py\n", "> ", ">>> ", "&gt;", "&#x0;", "&#xD800;", "<@U1>", "<#C1|a>", "<!here>", "<https://a.b|", ":+1:",
    "http://", "[quote]", "[/quote]", "[code]", "![a](", "<pre>", "<a href>", "<a class>", "<img>",
    "<aside class=onebox>", "<table><td>", "</body>", "<frameset>", "<plaintext>", "<svg>", "<!--", "thanks",
    "it worked", "not", "hi", "regards", "Traceback", "    ",
]  # fmt: skip
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)
posts = st.tuples(
    texts, st.sampled_from([None, "ann", "bo"]), st.none() | st.datetimes(), st.sampled_from([None, "0", "1", "9"])
)


@pytest.fixture(scope="module")
def models():
    return load_ranker(), load_grader()


@settings(max_examples=300)
@given(st.sampled_from(get_args(Markup)), st.none() | texts, st.lists(posts, min_size=1, max_size=4))
def test_any_thread_is_read(models, markup, title, its_posts):
    ranker, grader = models
    question, *replies = (Post(str(n), *post) for n, post in enumerate(its_posts))
    thread = Thread(id="t", markup=markup, title=title, question=question, replies=tuple(replies))
    ranking = ranker.rank(thread)
    assert len(ranking.replies) == len(replies)
    assert all(0 <= chance <= 1 for chance in (ranking.none, *(reply.probability for reply in ranking.replies)))
    assert len(grader.grade(thread).replies) == len(replies)
    assert len(find_tips(thread, asked=True)) <= 3
    assert all(weight > 0 for weight in read_question(title, question.body, markup).terms.values())
    assert len(heading(title, question.body, markup).splitlines()) <= 1
