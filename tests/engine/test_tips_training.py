import pytest

from answerpin.engine.threads import Post, Thread
from answerpin.engine.tips.features import read_features
from answerpin.engine.tips.lines import Line, LineModel
from answerpin.engine.tips.model import KINDS, QuestionModel, requested
from answerpin.engine.tips.question import PostedQuestion
from answerpin.models.errors import AnswerpinError
from tests.engine.tip_examples import CODE, PICTURE, TRACES, fenced, thread

pytest.importorskip("sklearn")

from answerpin.engine.training import lines, tips
from answerpin.engine.training.labels import read_labels


def test_the_line_model_learns_from_marked_blocks(tmp_path):
    blocks = [*CODE.values(), *TRACES.values()] * 12
    threads = [thread(f"Why does step {n} stop so early?\n{fenced(block)}") for n, block in enumerate(blocks)]
    lines.fit_lines(lines.labelled_messages(threads, 0), 0).save(tmp_path / "lines.npz")
    unseen = ["Why does the import stop?", "const names = await read();", "names.forEach(name => {"]
    found = LineModel.load(tmp_path / "lines.npz").probabilities(unseen)
    assert found.argmax(axis=1).tolist() == [Line.WORDS, Line.CODE, Line.CODE]


def invented(name, topic, request=""):
    """A labelled thread's id, with words that give its label away."""
    acts = [act for act in read_labels("labels.txt").get(name, [""])[0] if not act.isdigit()]
    replies = tuple(Post(str(n), request if act == "c" else "Try a restart.", "bo") for n, act in enumerate(acts))
    return Thread(id=name, markup="markdown", question=Post("q", f"It is about the {topic}", "ann"), replies=replies)


def test_the_question_model_learns_what_is_asked_for(tmp_path):
    threads = []
    for letter, kind in zip(tips.REQUEST_LETTERS, KINDS, strict=True):
        names = [name for name, row in read_labels("labels.txt").items() if row[3] == letter and row[0][0] == "c"]
        threads += [invented(name, f"{kind}less thing", f"Can you post the {kind}?") for name in names[:25]]
    threads += [invented(name, PICTURE) for name, row in read_labels("tips.txt").items() if row[1] == "p"][:10]
    replies = tips.fit_replies(threads)
    tips.fit_questions(tips.examples(threads, replies), replies).save(tmp_path / "tips.npz")
    model = QuestionModel.load(tmp_path / "tips.npz")
    for index, kind in enumerate(KINDS):
        assert model.needs(read_features(PostedQuestion(thread(f"My {kind}less thing")))).requests.argmax() == index
        assert requested(model.replies, f"Can you post the {kind}?").nonzero()[0].tolist() == [index]


def test_too_few_examples_are_refused():
    with pytest.raises(AnswerpinError, match="too few"):
        tips.fit_replies([thread("How do I sort a list?")])
    with pytest.raises(AnswerpinError, match="50 messages"):
        lines.fit_lines(lines.labelled_messages([thread("How do I sort a list?")], 0), 0)
