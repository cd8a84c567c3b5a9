"""Look for messages that are slow to read: long runs of markup, at the size limit and at a tenth of it.

python -m bench.odd_input
"""

import resource
import time
from contextlib import suppress
from typing import get_args

from answerpin.engine import limits
from answerpin.engine.markup import heading
from answerpin.engine.quality import load_grader
from answerpin.engine.ranking import load_ranker
from answerpin.engine.similarity import read_question
from answerpin.engine.threads import Markup, Post, Thread
from answerpin.engine.tips import find_tips
from bench.measure import print_table

RUNS = [
    *"`[]()<>*_~|\"'@:#\\&!?.-=a A1é😀\n\t",
    "``` ", "```\n", "` ", "`a``", "> ", ">\n", "> ```\n", "&gt; ", "* ", "1. ", "*a ", "**a_", "~a ", "||a",
    "|a|\n|-|\n", "[a](", "[a](<", "![", "[a]", "[a]: b\n", "<a ", "<@", "<@a|", "<#a|", "<!a", "<a:b|", "<:a", ":a:",
    ":smile:", "@a.", "a.", "a_", "http://", "http://a ", "[quote]", "[quote=", "[code]\n", "<div>", "<b>", "<b><p>",
    "<a>", "<table>", "<li>", "<p>", "&#", "<blockquote>", "<aside>", "<pre>", "thanks ", "it worked ", "not ",
    "at a.b(", "Traceback ", "Error: ", "x = 1;\n", "    a\n", "On a wrote",
]  # fmt: skip
_SHOWN = 10
_MEMORY = 2 << 30


def main() -> None:
    ranker, grader = load_ranker(), load_grader()
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))

    def seconds(run: str, markup: Markup, size: int) -> float:
        """All that the engine does with a message, as a question and as a reply."""
        body, started = (run * size)[: size - 1] + "x", time.process_time()
        thread = Thread(
            id="t", markup=markup, title=body[:1000], question=Post("0", body, "a"), replies=(Post("1", body, "b"),)
        )
        with suppress(limits.LimitError):
            ranker.rank(thread)
            grader.grade(thread)
            find_tips(thread, asked=True)
            read_question(None, body, markup)
            heading(None, body, markup)
        return time.process_time() - started

    rows = []
    for run in RUNS:
        for markup in get_args(Markup):
            small, large = (seconds(run, markup, limits.MESSAGE_CHARACTERS // part) for part in (10, 1))
            rows.append((repr(run).replace("|", "\\|"), markup, small, large, f"{large / small:.0f}x"))
    rows.sort(key=lambda row: -row[3])
    print(f"The slowest {_SHOWN} of {len(rows)}:\n")
    print_table(["Run of", "Markup", "A tenth of the limit (s)", "The limit (s)", "Growth"], rows[:_SHOWN])


if __name__ == "__main__":
    main()
