"""Fit the model that tells a new question from chatter and replies."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from ...models.errors import AnswerpinError
from ...models.files import ModelFile
from ...models.ngrams import NgramModel
from ..markup import parse
from ..questions import KIND, VERSION, features, tokens
from ..thread_files import read_threads
from ..threads import Thread
from .labels import DATA, ThreadStatus, label

_GREETINGS = ("", "", "hi, ", "hey guys, ", "Hello everyone! ")
_NGRAMS = 12_000
_GREETING_TOKENS = 5  # An opening this short, such as "hi all", is not yet the question.


def train(files: Sequence[Path], out: Path, seed: int) -> str:
    examples = list(_examples(list(read_threads(files))))
    if len({is_question for _, is_question, _ in examples}) < 2:
        raise AnswerpinError("these files have no threads that data/labels.txt gives a status")
    examples += _written()
    said, targets, weights = zip(*examples, strict=True)
    bags = list(map(features, said))
    vocabulary = NgramModel.vocabulary(bags, least=5, most=_NGRAMS)
    fitted = LogisticRegression(C=3, solver="liblinear", random_state=seed)
    fitted.fit(vocabulary.matrix(bags), targets, weights)
    model, path = vocabulary.with_weights(fitted.coef_, fitted.intercept_), out / f"{KIND}.npz"
    ModelFile(KIND, VERSION, {"messages": len(examples), "seed": seed}, model.to_arrays("words")).save(path)
    return f"Wrote {path}, from {sum(targets):,} questions and {len(targets) - sum(targets):,} other messages."


def _examples(threads: Sequence[Thread]) -> Iterator[tuple[list[str], bool, float]]:
    """Each message's tokens, whether it opens a question, and its weight."""
    # Openings are mostly long, while many a question in chat is one line, like these.
    titles = (thread.title for thread in threads if thread.title and thread.title.endswith("?"))
    yield from ((tokens(parse(title, "text")), True, 0.4) for title in titles)
    for item in label(threads):
        if item.is_read:
            yield from _messages(item.thread, item.status is not ThreadStatus.NONQUESTION)


def _written() -> Iterator[tuple[list[str], bool, float]]:
    """Each line after each greeting, so that a greeting alone does not pass for the start of a question."""
    for line in (DATA / "small_talk.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            yield from ((tokens(parse(greeting + line[2:], "text")), line[0] == "+", 1.5) for greeting in _GREETINGS)


def _messages(thread: Thread, is_question: bool) -> Iterator[tuple[list[str], bool, float]]:
    opening = tokens(parse(thread.question.body, thread.markup))
    if not is_question or len(opening) > _GREETING_TOKENS:
        yield opening, is_question, 2 if is_question else 3
    for post in thread.posts[len(thread.opening()) :]:
        said = tokens(parse(post.body, thread.markup))
        # An asker's further question often reads like a new one. The conversation around it tells them apart.
        yield said, False, 0.15 if thread.by_asker(post) and "?" in said else 0.5
