import json

import numpy as np
import pytest
from click.testing import CliRunner

from answerpin.bot.chat.drafts import RecentDrafts
from answerpin.bot.cli.main import main
from answerpin.engine.tips import check_draft
from answerpin.engine.tips.requests import KINDS, request_log_odds, requested_kinds
from tests.engine.tip_examples import PYTHON, SECRETS, TRACES, fenced, thread

VAGUE = "my importer doesn't work"
CLEAR = (
    "My importer stops at the first empty price in version 2.4, and I expected it to skip that row. "
    f"How can I make it skip them?\n{fenced(PYTHON)}\n{fenced(TRACES['python'])}"
)
FAILING_BUILD = "Since I updated the compiler, the build stops with an error. I reinstalled it, which changed nothing."


def check(body, title=None, **options):
    return check_draft(thread(body, title=title), **options)


def requests(body, **options):
    return [tip.id for tip in check(body, **options).requests]


def test_the_estimate_follows_what_a_draft_gives_helpers():
    vague, loose, clear = check(VAGUE), check(CLEAR.replace("```", "")), check(CLEAR)
    assert (vague.estimate, clear.estimate) == ("needs_work", "ready")
    assert max(vague.quality, loose.quality) < 50 < clear.quality


@pytest.mark.parametrize("body", ["", "👍", f"{CLEAR}\n{fenced(SECRETS[2])}"], ids=["empty", "emoji", "secret"])
def test_a_draft_that_needs_work_is_told_what(body):
    found = check(body)
    assert found.estimate == "needs_work"
    assert found.tips or found.requests


@pytest.mark.parametrize(
    ("right", "slips"),
    [
        (
            "I am trying to sort the rows by date, but the empty dates are placed first. How can I move them?",
            "i trying sort row by date , but empty date is place first how can i move them",
        ),
        (
            "The scheduler doesn't start the job after midnight, and the log says the lock is held. What holds it?",
            "scheduler dont starts job after midnight and log say lock is held.. what hold it ??",
        ),
        (
            "How do I receive a file of any length over a socket, and write it to a separate folder?",
            "how i recieve file of any lenght over socket and writing it to seperate folder",
        ),
    ],
)
def test_slips_of_grammar_and_spelling_do_not_lower_the_estimate(right, slips):
    assert check(slips).estimate == check(right).estimate == "ready"
    assert check(slips).quality >= check(right).quality - 5


def test_a_revision_is_compared_with_the_draft_before():
    assert check(CLEAR).compared_with(check(VAGUE)) == "better"
    assert check(VAGUE).compared_with(check(CLEAR)) == "worse"
    assert check(f"Hello! {CLEAR}").compared_with(check(CLEAR)) == "same"
    assert check(CLEAR).compared_with(check(CLEAR.replace("expected", "beleive I expected"))) == "better"


def test_only_a_members_own_recent_draft_of_that_question_is_compared():
    drafts, other = RecentDrafts(), check("Which licence covers the bundled fonts?")
    assert drafts.compare("ann", check(VAGUE), 0) is None
    assert drafts.compare("bo", check(CLEAR), 1) is None
    assert drafts.compare("ann", check(CLEAR), 2) == "better"
    assert drafts.compare("ann", other, 3) is None
    assert drafts.compare("bo", check(VAGUE), 4000) is None
    drafts.forget("bo")
    assert drafts.compare("bo", check(CLEAR), 4001) is None


def test_helpers_may_ask_only_for_what_the_draft_lacks():
    assert "add_error" in requests(FAILING_BUILD)
    assert "add_error" not in requests(f"{FAILING_BUILD}\n{fenced(TRACES['gcc'])}")
    assert "add_error" not in requests(FAILING_BUILD, off={"add_error"})
    assert requests("How do I convert UTC to local time in Java?") == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_communitys_offsets_put_its_usual_request_first(kind):
    offsets = np.where(np.array(KINDS) == kind, 5, 0)
    found = requests(FAILING_BUILD, offsets=offsets)
    assert found[0] == f"add_{kind}"
    assert len(found) <= 2


def test_an_error_is_likelier_to_be_asked_for_after_a_failure():
    failure, how_to = (request_log_odds(thread(body)) for body in (FAILING_BUILD, "How do I rename a branch?"))
    assert failure[KINDS.index("error")] > how_to[KINDS.index("error")] + 1


@pytest.mark.parametrize(
    ("reply", "kinds"),
    [
        ("What is the full error message?", {"error"}),
        ("Which version are you using?", {"version"}),
        ("Could you share your code?", {"code"}),
        ("Use sorted() with a key, and reverse it.", set()),
    ],
)
def test_what_a_reply_asks_for(reply, kinds):
    assert requested_kinds(reply) == kinds


def test_a_draft_in_an_unknown_language_is_not_called_ready():
    found = check(f"Почему программа падает при втором запуске?\n{PYTHON}")
    assert (found.estimate, found.tips, found.requests) == ("unknown", (), ())


def test_the_command_compares_two_drafts(tmp_path):
    (earlier := tmp_path / "earlier.md").write_text(VAGUE)
    arguments = ["check", "--previous", str(earlier)]
    assert CliRunner().invoke(main, arguments, CLEAR).output.startswith("It has improved since your last draft. ")
    found = json.loads(CliRunner().invoke(main, [*arguments, "--json"], CLEAR).output)
    assert (found["estimate"], found["revision"], found["tips"]) == ("ready", "better", [])
