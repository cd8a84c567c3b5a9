"""Why a reply may be the solution. A reason is a public claim, so each needs more evidence than the ranking does."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .acts import Act
from .messages import Message

WORKED = re.compile(
    r"\b(?:worked|works|working now|now working|fixe[sd]|(?:re)?solve[sd]|did (?:it|the trick|the job)"
    r"|funcion[aóo]u?|(?:re)?solveu|solucion[óa]\w*|deu certo|funktioniert|(?:ge)?klappt|gelöst|marche|fonctionne)\b",
    re.I,
)
THANKED = re.compile(r"\b(?:thank\w*|thx|ty(?:sm|vm)?|cheers|gracias|danke?|merci|obrigad[oa]|valeu)\b", re.I)

_SURE = 0.7


def reasons_for(
    index: int, messages: Sequence[Message], askers_acts: NDArray[np.float32], meant: NDArray[np.float32]
) -> tuple[str, ...]:
    """What is true of a post that the asker welcomed.

    `askers_acts` has each post's act probabilities, or zeros if someone else wrote it. `meant` has the probability
    that each post reacts to this one.
    """
    if askers_acts[index].any():
        return ("the asker explained their own fix",) if askers_acts[index, Act.OWN_FIX] > _SURE else ()
    confirms = meant * askers_acts[:, Act.CONFIRM]
    pleased = confirms + meant * askers_acts[:, Act.THANKS]
    if confirms.max() > _SURE:
        said_worked = WORKED.search(messages[int(confirms.argmax())].text)
        return ("the asker said it worked" if said_worked else "the asker was satisfied with it",)
    if pleased.max() > _SURE and THANKED.search(messages[int(pleased.argmax())].text):
        return ("the asker thanked its author",)
    return ()
