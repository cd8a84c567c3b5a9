"""The dispatcher on a real database and a simulated clock, with a ranker whose scores a test dictates."""

import math
import re
from datetime import UTC, datetime

from answerpin.bot.config import Config
from answerpin.bot.dispatcher import Dispatcher
from answerpin.bot.presses import handle_press
from answerpin.bot.shelf import Shelf
from answerpin.bot.store import outbox, worklist
from answerpin.bot.store.cases import load_case, number_of
from answerpin.bot.store.database import Store
from answerpin.engine.behaviour import Behaviour
from answerpin.engine.events import Actor, Deleted, Described, Edited, Feedback, Place, Posted
from answerpin.engine.threads import Post
from answerpin.engine.verdicts import RankedReply, Ranking, Thresholds

START = 1_800_000_000.0
HERE = Place("help", "python", "t")
QUESTION = "Why does `int('1.5')` raise `ValueError: invalid literal for int()`?"
VAGUE = "it doesn't work\nimport csv\nrows = csv.reader(open('a.csv'))\nfor row in rows:\n    print(row[3])"
ANN, BO, MOD = Actor("ann"), Actor("bo"), Actor("mod", moderator=True)


class Dictated:
    """A message that says `2=0.9` gives reply 2 that probability; `2=0.9!` also confirms it. The last word holds."""

    thresholds = Thresholds(pin=0.8, suggest=0.5)

    def rank(self, thread):
        said = {}
        for reply in thread.replies:
            said |= {i: (float(p), bool(sure)) for i, p, sure in re.findall(r"(\w+)=([\d.]+)(!?)", reply.body)}
        replies = [
            RankedReply(r.id, said.get(r.id, (0, 0))[0], ("so",), said.get(r.id, (0, False))[1]) for r in thread.replies
        ]
        return Ranking(tuple(sorted(replies, key=lambda r: -r.probability)), 1 - sum(r.probability for r in replies))


class DictatedShelf(Shelf):
    def __init__(self):
        pass

    def ranker(self, community):
        return Dictated()

    def muted_tips(self, community):
        return frozenset()


def posted(post, author, body, at, *, place=HERE, revised=0.0):
    made = Post(post, body, author, datetime.fromtimestamp(at, UTC), url=f"https://example.org/{place.thread}/{post}")
    return (Edited if revised else Posted)(place, made, "markdown", at, post == "q", revised, author.title())


class Desk:
    def __init__(self, path=None, config=None, **behaviour):
        self.store = Store.open(path, create=True) if path else Store(None)
        config = config or Config(defaults=Behaviour(**behaviour))
        self.dispatcher = Dispatcher(self.store, config, DictatedShelf(), config.behaviour)
        self.now = START
        self.place = HERE
        self.actions = []

    def send(self, *events, source="live"):
        self.dispatcher.receive(events, self.now, source)
        self.wait(1)

    def ask(self, body=QUESTION, title=None, place=None):
        self.place = place or self.place
        self.send(Described(self.place, self.now, title), posted("q", "ann", body, self.now, place=self.place))

    def say(self, post, author, body="an answer"):
        self.send(posted(post, author, body, self.now, place=self.place))

    def edit(self, post, author, body):
        at = self.store.value("SELECT at FROM posts WHERE thread = ? AND id = ?", self.number, post)
        self.send(posted(post, author, body, at, place=self.place, revised=self.now))

    def tell(self, verb, reply, by):
        self.send(Feedback(self.place, verb, reply, by, self.now))

    def press(self, press, reply, by):
        card = handle_press(self.dispatcher, press, self.place, reply, by, self.now, self.now)
        if self.number:
            worklist.wake(self.store, self.number, self.now)
        self.wait(1)
        return card.plain

    def judge(self):
        for number in worklist.due(self.store, self.now, 100):
            hearing = self.dispatcher.prepare(number, self.now)
            self.dispatcher.conclude(hearing, *hearing.judge())

    def wait(self, seconds=700):
        end = self.now + seconds
        while True:
            self.judge()
            while step := outbox.begin_next(self.store, self.place.community, self.now):
                if action := outbox.succeed(self.store, step, step.key, self.now):
                    self.actions.append((action.action, action.reply))
            if self.now >= end:
                return
            self.now = min(end, worklist.next_due(self.store, self.now) or math.inf)

    @property
    def number(self):
        return number_of(self.store, self.place)

    @property
    def case(self):
        return load_case(self.store, self.number)

    @property
    def state(self):
        return outbox.shown(self.store, self.number)

    @property
    def shows(self):
        """The pinned reply, and the answer note's kind and reply."""
        note = self.state.answer
        return self.state.pin, note and (note.kind, note.reply)

    @property
    def tips(self):
        return [tip.id for tip in self.state.tips.tips] if self.state.tips else []


NOTHING = (None, None)


def solved(path=None, **behaviour):
    """A desk whose thread has two replies, the second confirmed."""
    desk = Desk(path, **behaviour)
    desk.ask()
    desk.say("1", "bo")
    desk.say("2", "cy", "the secret remedy")
    desk.say("3", "ann", "2=0.9!")
    return desk


def delete_note(desk):
    desk.send(Deleted(HERE, desk.store.value("SELECT note FROM outbox WHERE slot = 'answer'")))
