"""What can be said of each reply for certain: why it may be the solution, and what rules it out."""

import numpy as np
from numpy.typing import NDArray

from ..acts import Act
from .conversation import Conversation
from .messages import TRAITS
from .turns import Columns

Flags = NDArray[np.bool_]

_EMPTY_ACTS = [Act.REQUEST, Act.SOCIAL, Act.ME_TOO, Act.THANKS, Act.LATER, Act.BROKEN, Act.DROPPED]
_WORDS, _TECHNICAL, _LINKS, _BOAST = map(TRAITS.index, ("words", "technical", "links", "boast"))


def ruled_out(conversation: Conversation) -> Flags:
    """Replies that offer nothing: blank, a bare mention or thanks, a request for details, "same here", "pin this"."""
    readings, traits = conversation.readings, conversation.traits
    brief = (traits[:, _WORDS] < np.log(16)) & (traits[:, _LINKS] == 0) & (traits[:, _TECHNICAL] < np.log(4))
    empty = readings[:, _EMPTY_ACTS].sum(axis=1) + brief * readings[:, Act.CONFIRM]
    boast = brief & ~conversation.turns.asker & (traits[:, _BOAST] > 0)
    blank = np.array([message.blank for message in conversation.messages])
    flags: Flags = blank | boast | (empty > np.where(brief, 0.75, 0.93))
    return flags


def confirmed(columns: Columns) -> Flags:
    """Replies that the asker clearly says worked, and the asker's own explained fixes."""
    approval = np.minimum(columns["credit_confirm"], columns["said_good"])
    said = np.where(columns["by_asker"], columns["is_own_fix"], approval)
    flags: Flags = (said > 0.5) & ~disputed(columns)
    return flags


def closing_word(columns: Columns) -> Flags:
    """The asker's last message, if it briefly confirms someone's reply and asks nothing more."""
    asker = columns["by_asker"]
    is_plain = (columns["words"] < np.log(25)) & (columns["question_share"] == 0) & (columns["is_confirm"] > 0.6)
    flags: Flags = asker & (columns["asker_after"] == 0) & is_plain & (confirmed(columns) & ~asker).any()
    return flags


def disputed(columns: Columns) -> Flags:
    """Replies about which the asker's last word is that the problem remains."""
    last_word = (columns["asker_after"] > 0) & (columns["last_broken"] > 0.6)
    flags: Flags = np.where(columns["by_asker"], last_word, columns["verdict_broken"] > 0.5)
    return flags


def acknowledged(columns: Columns) -> Flags:
    """Replies that the asker has welcomed, rather than ignored, queried or only promised to try."""
    welcomed = (columns["praise"] > 0.25) & (columns["verdict_later"] + columns["verdict_dropped"] < 0.45)
    flags: Flags = confirmed(columns) | welcomed
    return flags


def reasons(columns: Columns) -> list[tuple[str, ...]]:
    """For each reply, the phrases that are true of it, strongest first."""
    asker, sure = columns["by_asker"], confirmed(columns)
    answer = ~asker & (columns["is_answer"] > 0.5)
    thanked = (columns["credit_thanks"] + columns["credit_confirm"] > 0.5) & (columns["thanked"] > 0.5)
    phrases = {
        "the asker said it worked": ~asker & sure & (columns["said_worked"] > 0.5),
        "the asker was satisfied with it": ~asker & sure & (columns["said_worked"] <= 0.5),
        "the asker explained their own fix": asker & sure,
        "the asker thanked its author": thanked,
        "the asker picked up its suggestion": answer & (columns["echo_pleased"] > 1) & ~disputed(columns),
        "it is the only answer so far": answer & (answer.sum() == 1) & (columns["answer_share"] > 0.6),
        "it is the first answer": answer & (answer.sum() > 1) & (columns["answers_before"] < 0.4),
        "it is the latest answer": answer & (answer.sum() > 1) & (columns["answers_after"] < 0.4),
        "it addresses the question closely": answer & (columns["relevance"] > 0.15) & (columns["relevance_lead"] > 0),
        "it reads like an answer": answer,
    }
    return [
        tuple(phrase for phrase, holds in zip(phrases, row, strict=True) if holds)
        for row in np.array(list(phrases.values())).T.tolist()
    ]
