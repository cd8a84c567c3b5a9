"""What came before each reply, which changes its meaning: "I added the flag" may confirm, or may be an own fix."""

import numpy as np
from numpy.typing import NDArray

from .conversation import Conversation
from .messages import SHAPE
from .readings import OUTPUTS
from .turns import max_before, previous_place

# Nothing here looks ahead, so a later message never changes how an earlier one is read.
_TURNS = (
    *("place", "place_in_run", "asker_before", "others_before", "by_asker", "in_opening", "first_other"),
    *("follows_asker", "answers_other", "helper_order", "own_before", "days_before"),
)
_TOPICS = ("borrowed", "novelty")


def context_rows(conversation: Conversation) -> NDArray[np.float32]:
    """One row a reply, from readings that were each made of one message alone."""
    own, turns = conversation.readings, conversation.turns
    asker, indices = turns.asker, np.arange(len(own))
    readings = np.concatenate([own, np.zeros((1, OUTPUTS), np.float32)])  # Place -1 means "no such message".
    latest: dict[int, int] = {}
    by_author = []
    for index, speaker in enumerate(turns.speaker.tolist()):
        by_author.append(latest.get(speaker, -1))
        latest[speaker] = index
    earlier = (indices - 1, previous_place(asker), previous_place(~asker), by_author)
    columns = [turns.columns[name] for name in _TURNS] + [conversation.topics.columns[name] for name in _TOPICS]
    parts = [
        own,
        np.log(own + 1e-3),
        conversation.traits[:, : len(SHAPE)],
        np.transpose(columns),
        *(readings[each] for each in earlier),
        *(max_before(own * role[:, None]) for role in (asker, ~asker)),
    ]
    return np.hstack(parts, dtype=np.float32)
