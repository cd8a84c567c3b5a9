"""Keep each thread's state in its row, so that counts and queues need read nothing else."""

from ...engine.policy.states import thread_state
from .database import Store

# A condition on a row of `threads`: the bot wants its pin there, or a note that names the solution.
BOT_NAMES_A_SOLUTION = """EXISTS (SELECT 1 FROM outbox WHERE thread = threads.id AND wanted != 'null'
    AND (slot = 'pin' OR json_extract(wanted, '$.kind') = 'solved'))"""


def restate(store: Store, thread_id: int) -> None:
    """Call after a change to the thread's summaries, its prediction or the pin that the bot wants."""
    row = store.row(
        f"""SELECT declared, predicted, answered IS NOT NULL, asker_last, {BOT_NAMES_A_SOLUTION}
            FROM threads WHERE id = ? AND asked IS NOT NULL""",
        thread_id,
    )
    state = None
    if row is not None:
        declared, predicted, replied, asker_last, pinned = row
        state = thread_state(declared, predicted, pinned=pinned, replied=replied, asker_last=asker_last)
    store.run("UPDATE threads SET state = ?1 WHERE id = ?2 AND state IS NOT ?1", state, thread_id)
