import json
import re
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

pytest.importorskip("textblob", reason="needs the theses extra")

from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from answerpin.engine.quality.labels import GRADES, classes, graded_examples, thread_numbers
from answerpin.engine.theses.hodgins import forest_training, study
from answerpin.engine.theses.hodgins.forest_features import character_ngrams, describe_question, similarity
from answerpin.engine.theses.hodgins.forest_training import (
    balanced,
    describe,
    export,
    fit_columns,
    matrix,
    split,
)
from answerpin.engine.threads import Post, Thread
from answerpin.models.errors import AnswerpinError
from tests.engine.votes import voted_threads, write


def question(body, title="Sorting rows", markup="html"):
    return describe_question(Thread(id="t", markup=markup, title=title, question=Post("q", body), replies=()))


def test_the_counted_features():
    body = (
        '<p>Mail me@example.org or see <a href="https://a.example">https://a.example</a></p>\n'
        "<p>The <code>row</code> is wrnog</p>\n<pre><code>a\n\nb\n</code></pre>"
    )
    features = question(body).engineered
    expected = {
        "body_length": len(body),
        "email_count": 1,
        "url_count": 1,
        "spaces_count": 7,
        "num_p_tags": 2,
        "num_code_tags": 2,
        "lines_of_code": 3,
        "code_percentage": 75,
        "title_length": 12,
        "is_title_capitalized": True,
    }
    assert {name: features[name] for name in expected} == expected
    assert len(features) == 24  # With the similarity, the 25 of figure 4.9.


def test_readability_follows_the_standard_formulas():
    features = question("<p>The cat sat on the mat. The dog found a beautiful garden.</p>").engineered
    words, sentences, syllables, long_words = 12, 2, 15, 1
    ease = 206.835 - 1.015 * words / sentences - 84.6 * syllables / words
    assert features["flesch_reading_ease"] == pytest.approx(ease, abs=0.1)
    assert features["lix"] == pytest.approx(words / sentences + 100 * long_words / words, abs=0.1)
    assert features["rix"] == long_words / sentences


def test_sentiment_and_spelling():
    kind, rude = (question(text).engineered for text in ("A great answer", "A terrible anwser"))
    assert kind["sentiment"] > 0 > rude["sentiment"]
    assert (kind["spelling_error_count"], rude["spelling_error_count"]) == (0, 1)


def test_the_rel_attribute_is_never_read():
    assert question('<a href="https://a.example" rel="nofollow">a</a>') == question('<a href="https://a.example">a</a>')


@pytest.mark.parametrize("body", ["", "👍", "a" * 50_000, "a. " * 10_000], ids=["empty", "emoji", "word", "stops"])
def test_odd_posts_have_finite_features(body):
    assert np.isfinite(list(question(body, None, "markdown").engineered.values())).all()


def test_ngrams_and_similarity_agree_with_scikit_learn():
    text = "<p>Sorting  rows\n\nby Größe</p>"
    assert character_ngrams(text) == CountVectorizer(analyzer="char", ngram_range=(3, 4)).build_analyzer()(text)
    pairs = [("sorting rows", "rows and rows of dates"), ("reading dates", "files of text")]
    posts = [question(body, title) for title, body in pairs]
    columns, vectors = fit_columns(posts), TfidfVectorizer().fit_transform(np.ravel(pairs)).toarray()
    assert similarity(posts[0], columns.idf, columns.unseen_idf) == pytest.approx(vectors[0] @ vectors[1])


def test_the_split_is_balanced_and_keeps_each_thread_whole():
    threads = [replace(t, replies=(*t.replies, replace(t.replies[0], id="b"))) for t in voted_threads(30)[:-9]]
    sample = balanced(graded_examples(threads, "answer"), 50, seed=0)
    assert np.bincount(classes(sample)).tolist() == [50] * 4
    training, test = split(sample, seed=0)
    assert sorted([*training, *test]) == list(range(200))
    assert np.bincount(classes(sample)[test]) == pytest.approx(15, abs=2)
    assert not set(thread_numbers(sample)[training]) & set(thread_numbers(sample)[test])


def test_the_exported_forest_gives_scikit_learns_probabilities():
    posts = describe(graded_examples(voted_threads(10), "answer"))
    columns = fit_columns(posts[:28])
    rows = matrix(columns, posts)
    estimator = RandomForestClassifier(5, random_state=0).fit(rows[:28], np.random.default_rng(0).permutation(28) % 4)
    forest = export(columns, estimator)
    assert len(forest.columns.ngrams) < len(columns.ngrams)
    np.testing.assert_allclose([forest.probabilities(post) for post in posts], estimator.predict_proba(rows), atol=1e-6)


def test_a_trained_forest_grades_without_scikit_learn(tmp_path):
    summary = forest_training.train([write(tmp_path / "votes.jsonl", voted_threads(10))], tmp_path, 0)
    assert "Answers: fitted on 28" in summary
    script = "import sys; sys.modules['sklearn'] = None; from answerpin.bot.cli.main import main; main()"
    arguments = ["grade", write(tmp_path / "new.jsonl", voted_threads(1, seed=1)), "--model", tmp_path, "--json"]
    output = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True).stdout
    rows = list(map(json.loads, output.splitlines()))
    assert tuple(row["question"]["grade"] for row in rows) == GRADES
    assert tuple(row["replies"][0]["grade"] for row in rows) == (*GRADES[1:], GRADES[0])


def test_edited_posts_are_left_out(tmp_path):
    threads = [replace(t, replies=(replace(t.replies[0], edited=True),)) for t in voted_threads(10)]
    with pytest.raises(AnswerpinError, match=r"unedited answers.*0 very_bad"):
        forest_training.train([write(tmp_path / "votes.jsonl", threads)], tmp_path, 0)


def test_a_tiny_study_writes_every_table_and_figure(tmp_path):
    study.run([write(tmp_path / "votes.jsonl", voted_threads(12))], tmp_path / "out", 10, 0)
    page = (tmp_path / "out/hodgins.md").read_text(encoding="utf-8")
    figures = re.findall(r"\]\((.+\.png)\)", page)
    assert len(figures) == 10
    assert all((tmp_path / "out" / name).read_bytes().startswith(b"\x89PNG") for name in figures)
    assert len(re.findall(r"\| Hodgins's forest +\| 1\.000", page)) == 4
    assert len(re.findall(r"\| Default grader +\| [01]\.\d", page)) == 4
    assert len(re.findall(r"\| 1\.000 +\| 5 .*\| 0\.167 \|", page)) == 2
    assert "answer_question_body_similarity" in page
