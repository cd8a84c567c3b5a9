"""Keep each thread's row in step with its posts and feedback, so that queues and reports need not read them."""

from . import solved
from .database import Store
from .states import restate
from .threads import load_feedback


def summarise(store: Store, thread_id: int, now: float) -> None:
    question = store.row(
        """SELECT p.id, p.author, p.at, p.deleted FROM threads t JOIN posts p ON p.thread = t.id AND p.id = t.question
           WHERE t.id = ?""",
        thread_id,
    )
    first, asker, asked, deleted = question or (None, None, None, None)
    active, answered, asker_last = store.rows(
        """SELECT max(at), min(at) FILTER (WHERE id IS NOT ?2 AND (author IS NULL OR author IS NOT ?3)),
                  max(at) IS max(at) FILTER (WHERE author = ?3)
           FROM posts WHERE thread = ?1 AND (deleted IS NULL OR withheld) AND comment_on IS NULL""",
        thread_id, first, asker,
    )[0]  # fmt: skip
    feedback = load_feedback(store, thread_id, asker)
    solution = feedback.solution.reply if feedback.solution else feedback.accepted_withheld
    store.run(
        """UPDATE threads SET asker = ?, asked = ?, active = ifnull(?, active), answered = ?, solution = ?,
               declared = ?, asker_last = ?, guess = NULL, probability = NULL, predicted = NULL WHERE id = ?""",
        asker, asked if deleted is None else None, active, answered, solution, feedback.declared, asker_last, thread_id,
    )  # fmt: skip
    # The title is the asker's text too.
    store.run(
        "UPDATE threads SET title = NULL, tags = '[]' WHERE id = ? AND (? OR gone IS NOT NULL)",
        thread_id,
        deleted is not None,
    )
    restate(store, thread_id)
    solved.index(store, thread_id, now)
