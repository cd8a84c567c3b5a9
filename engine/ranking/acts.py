"""What a message does in its thread: answers, asks for details, confirms a fix, and so on."""

from enum import IntEnum


class Act(IntEnum):
    ANSWER = 0  # Proposes a solution.
    REQUEST = 1  # Asks the asker for details.
    REMARK = 2  # Discusses without answering.
    SOCIAL = 3  # "You're welcome", "I'll ask the team", spam.
    ME_TOO = 4  # Someone else's problem.
    CONFIRM = 5  # Says that a reply worked.
    THANKS = 6  # Thanks, and no more.
    LATER = 7  # Will try it.
    BROKEN = 8  # Says that a reply did not help.
    OWN_FIX = 9  # Explains a fix that the writer found.
    FOLLOW_UP = 10  # Asks something further.
    DETAILS = 11  # Gives details or progress.
    DROPPED = 12  # "Never mind", with no fix given.
