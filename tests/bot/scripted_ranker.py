"""A ranker for tests of the sweep, which reads what to say from the messages, whatever their ids."""

import re

from answerpin.bot.learning import registry
from answerpin.engine.predictions import RankedReply, Ranking, Status, Thresholds


class Scripted:
    """A reply that says `odds 95` has that probability. The asker's next message that says "worked" or "broken"
    confirms or disputes it, and a later "broken" disputes it too."""

    thresholds = Thresholds(pin=0.8, suggest=0.5)

    def rank(self, thread):
        replies = []
        for index, reply in enumerate(thread.replies):
            odds = re.search(r"odds (\d+)", reply.body)
            later = " ".join(post.body for post in thread.replies[index + 1 :] if thread.by_asker(post))
            disputed = "broken" in later
            worked = bool(odds) and "worked" in later and not disputed
            probability = int(odds[1]) / 100 if odds else 0
            replies.append(RankedReply(reply.id, probability, (), worked, worked, disputed, "empty" in reply.body))
        status = Status(0, 0, 0, 1) if "announcement" in thread.question.body else None
        replies.sort(key=lambda reply: -reply.probability)
        none = 1 - replies[0].probability if replies else 1
        return Ranking(tuple(replies), none, "foreign" not in thread.question.body, status)


def use_scripted(monkeypatch):
    monkeypatch.setattr(registry, "load_ranker", lambda folder: Scripted())
