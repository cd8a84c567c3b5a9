"""What follows when someone says "solved" and names no reply, on threads whose answer people marked.

Usage: python -m bench.said_solved FILE...
"""

import math
import sys
from collections import Counter
from pathlib import Path

from answerpin.engine.feedback import FeedbackEntry, FeedbackState
from answerpin.engine.playback import arrival_times
from answerpin.engine.policy.assess import ThreadContext, assess
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.policy.simulate import CachedRanker
from answerpin.engine.ranking import load_ranker
from answerpin.engine.thread_files import read_threads


def main(paths: list[str]) -> None:
    base, settings, counts = load_ranker(None), ChannelSettings(tips=False), Counter[str]()
    said = FeedbackState(declaration=FeedbackEntry(0, "solved", "asker", "", False))
    for thread in (thread for thread in read_threads(map(Path, paths)) if thread.accepted):
        ranker = CachedRanker(base, base.thresholds)
        counts["threads"] += 1
        for name, feedback in (("unasked", FeedbackState()), ("said", said)):
            found = assess(ThreadContext(thread, arrival_times(thread), feedback), ranker, settings, math.inf)
            if found.prediction and found.prediction.confidence == "confident":
                counts[name] += 1
                counts[f"{name} right"] += found.prediction.reply.id in thread.accepted
            elif name == "said":
                counts["offered"] += 1
                counts["offered right"] += not set(found.choices).isdisjoint(thread.accepted)
    print(f"{counts['threads']} marked threads")
    print(f"Pinned unasked: {counts['unasked']}, of which {counts['unasked right']} on the marked reply")
    print(f'Pinned after "solved": {counts["said"]}, of which {counts["said right"]} on the marked reply')
    print(f"Offered a choice: {counts['offered']}, of which {counts['offered right']} held the marked reply")


if __name__ == "__main__":
    main(sys.argv[1:])
