"""The report's figures, on threads that went through the real policy, and its page in a real browser."""

import json
import os
import re
import shutil
import stat
import subprocess
from collections import Counter
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from answerpin.bot.config import Config
from answerpin.bot.report import accuracy, charts
from answerpin.bot.report.page import render
from answerpin.bot.store import erasure, model_versions
from answerpin.bot.store.action_log import latest_actions
from answerpin.bot.store.outcomes import outcomes
from answerpin.engine.events import Deleted, Described, Feedback, Posted, ThreadRef
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.threads import Post

from .simulated_bot import ANN, BO, MOD, START, VAGUE, Dictated, SimulatedBot, posted, solved
from .test_commands import DEMO, answerpin, bare, write

SCRIPT = '"><script>document.title="ran"</script><img src=x onerror="document.title=\'ran\'">'


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def converse(bot, key, verdict, *words, community="help"):
    """Reply 1 is the first, and reply 2 the longest. The asker's last message dictates the scores."""
    bot.ask(ref=ThreadRef(community, "python", key))
    bot.say("1", "bo", "short")
    bot.say("2", "cy", "a much longer answer")
    bot.say("3", "ann", verdict)
    bot.wait()
    for word in words:
        bot.tell(*word)
    return bot


def busy(path=None):
    bot = SimulatedBot(path)
    converse(bot, "right pin", "2=0.9!", ("mark", "2", ANN))
    converse(bot, "corrected pin", "2=0.9!", ("mark", "1", MOD))
    converse(bot, "unpinned", "1=0.9!", ("unpin", "1", MOD))
    converse(bot, "unjudged pin", "2=0.9!")
    converse(bot, "only a vote", "2=0.9!", ("mark", "2", BO))
    converse(bot, "right suggestion", "1=0.6", ("mark", "1", ANN))
    converse(bot, "silent", "fixed it myself", ("mark", "3", ANN))
    converse(bot, "elsewhere", "2=0.9!", ("mark", "2", ANN), community="other")
    bot.ask(VAGUE, ref=ThreadRef("help", "python", "no reply"))
    bot.wait()
    bot.tell("dismiss", None, ANN)
    return bot


def measured(bot):
    return accuracy.accuracies(bot.store, "help", partial(bot.dispatcher.config.channel_settings, "help"), Dictated)


def counts(scores):
    return [(score.right, score.of) for score in scores]


def text(page, selector):
    return [" ".join(node.text(separator=" ").split()) for node in LexborHTMLParser(page).css(selector)]


def test_the_bot_is_right_only_where_a_person_says_so():
    record, trial = measured(busy())
    assert trial is None
    assert (record.pins.threads, record.pins.unjudged) == (3, 2)
    assert counts(record.pins.scores) == [(1, 3), (1, 3), (1, 2)]
    assert counts(record.suggestions.scores) == [(1, 1), (1, 1), (0, 1)]
    assert counts(record.coverage) == [(1, 4), (2, 4), (2, 4), (1, 4)]


def test_a_pin_that_follows_a_mark_is_no_guess_even_once_the_mark_is_undone():
    bot = converse(SimulatedBot(), "t", "hm", ("mark", "2", ANN), ("undo", None, ANN))
    assert ("pin", "2") in bot.actions
    assert measured(bot) == (None, None)


def test_observed_and_imported_threads_are_a_trial_of_the_base_model(monkeypatch):
    bot = SimulatedBot(mode="observe")
    for key, verdict in enumerate(["1=0.9", "2=0.9", "1=0.6", "hm"]):
        converse(bot, str(key), verdict, ("mark", "2", ANN))
    converse(bot, "unlabelled", "2=0.9")
    record, trial = measured(bot)
    assert record is None
    assert (counts(trial.pins.scores)[0], counts(trial.suggestions.scores)[0]) == ((1, 2), (0, 1))
    assert counts(trial.coverage) == [(1, 4), (1, 4), (0, 4), (4, 4)]
    monkeypatch.setattr(accuracy, "TRIAL_THREADS", 2)
    _, trial = measured(bot)
    assert (trial.threads, trial.available, trial.pins.threads) == (2, 4, 0)


def test_history_does_not_count_against_the_bot():
    bot, ref = busy(), ThreadRef("help", "python", "imported")
    messages = [posted(post, "di", "1=0.9", bot.now, ref=ref) for post in ("q", "1")]
    bot.send(*messages, Feedback(ref, "pin", "1", None, bot.now), source="history")
    record, trial = measured(bot)
    assert (record.coverage[0].of, trial.coverage[0].of) == (4, 1)


def test_a_thread_with_no_reply_left_does_not_make_the_rest_a_sample():
    bot = converse(busy(), "emptied", "2=0.9!")
    for post in "123":
        bot.send(Deleted(bot.ref, post))
    record, _ = measured(bot)
    assert (record.threads, record.available) == (7, 7)


def test_outcomes_waits_and_helpers():
    found = outcomes(busy().store, "help")
    assert found.totals == {"solved": 4, "pinned": 2, "waiting": 1, "unanswered": 1}
    assert (found.first_reply_waits, sorted(found.solution_waits)) == ([1] * 7, [1, 1, 2, 3])
    assert (found.helpers, found.self_answered) == ([("Bo", 2), ("Cy", 1)], 1)


def test_a_pin_is_listed_once_with_its_reasons_and_erased_words_are_gone():
    bot = solved()
    bot.tell("reject", "2", ANN)
    deeds = latest_actions(bot.store, "help")
    assert [(deed.kind, deed.reasons) for deed in deeds] == [("withdraw", []), ("unpin", []), ("pin", ["so"])]
    assert (deeds[-1].url, deeds[-1].thread[:8]) == ("https://example.org/t/2", "Why does")
    erasure.forget_person(bot.store, "help", "ann", bot.now)
    assert {deed.thread for deed in latest_actions(bot.store, "help")} == {None}


def test_the_page_shows_every_part_for_each_community():
    bot = busy(Path("answerpin.db"))
    for counts in ((), (31, 20, 4, 9)):  # The first release stored none.
        figures = model_versions.Figures(1200, 60, 0.7, 0.6, 0.8, 0.5, *counts)
        model_versions.adopt(bot.store, "help", b"", figures, START)
    page = answerpin("report", "-o", "-")
    assert text(page, "h2") == ["help", "other"]
    assert text(page, "#community-1 .figure") == ["8", "50%", "25%", "1 s", "2 s"]
    assert text(page, "#community-1 .record .pins tr")[0] == "answerpin 33% 1 of 3"
    assert text(page, ".versions tbody tr") == [
        "2 in use 15 Jan 2027, 08:00 1,200 threads 60 threads 31 (before: 20) 4 (before: 9) 80% 50%",
        "1 15 Jan 2027, 08:00 1,200 threads 60 threads – – 80% 50%",
    ]
    assert "unformatted_code 100% 1 of 1" in text(page, ".tips tr")
    assert text(page, "#community-2 .helpers tr") == ["Cy 1 100%"]
    assert text(answerpin("report", "--community", "other", "-o", "-"), "h2") == ["other"]


def test_a_period_and_a_channel_narrow_every_part_and_open_questions_are_listed():
    bot = busy(Path("answerpin.db"))
    bot.now += 3 * 86_400
    for key, title in [("tagged", "[solved] Tabs"), ("chatter", "Hello all"), ("open", "Why is it slow?")]:
        bot.ask(title=title, ref=ThreadRef("help", "rust", key))
        if key == "chatter":
            bot.press("nonquestion", None, MOD)
    for options in (["--channel", "rust"], ["--since", "2027-01-18", "--community", "help"]):
        page = answerpin("report", "-o", "-", *options)
        assert text(page, ".figure")[:3] == ["2", "50%", "0%"]
        assert text(page, ".open tbody td:nth-child(n+2)") == ["Unanswered", "Why is it slow?", "rust"]
        assert "not a question: 1 thread" in page
        assert not text(page, ".actions tbody tr, .record .pins, .tips tr, .helpers tr")
    page = answerpin("report", "-o", "-", "--until", "2027-01-15", "--community", "help")
    assert (text(page, ".figure")[0], text(page, ".open tbody td:nth-child(2)")) == ("8", ["Unanswered", "Waiting"])
    assert "No question was asked on or before 14 Jan 2027" in answerpin("report", "-o", "-", "--until", "2027-01-14")
    assert "there are: python, rust" in answerpin("report", "--channel", "go", status=1)
    assert "must not be after" in answerpin("report", "--since", "2027-02-01", "--until", "2027-01-01", status=2)


def test_imported_threads_are_said_to_be_unscored_until_a_review():
    answerpin("import", write(*(thread | {"channel": None} for thread in DEMO)))
    page = answerpin("report", "-o", "-")
    assert "has not read 5 of the waiting threads" in text(page, ".unscored")[0]
    assert text(page, ".open th") == ["Asked", "State", "Question"]
    answerpin("review", "--all", "--list")
    assert not text(answerpin("report", "-o", "-"), ".unscored")


def test_the_file_is_private_and_never_replaces_another_kind():
    assert "there is no database" in answerpin("report", status=1)
    answerpin("import", write(*(thread | {"accepted": [r["id"] for r in thread["replies"][:1]]} for thread in DEMO)))
    page = Path("answerpin-report.html")
    page.write_text("an older report that all could read")
    answerpin("report")
    assert stat.S_IMODE(page.stat().st_mode) == 0o600
    assert text(page.read_text(encoding="utf-8"), ".trial h3") == ["What the base model would do a trial on history"]
    assert "not an HTML page" in answerpin("report", "-o", "answerpin.db", status=1)
    assert "no folder" in answerpin("report", "-o", "missing/page.html", status=1)


def test_no_threads_and_threads_without_times_get_words_and_no_made_up_figures():
    answerpin("import", write())
    assert text(answerpin("report", "-o", "-"), "h3") == ["Nothing to report yet"]
    answerpin("import", write(bare("a", "b") | {"accepted": ["2"]}))
    page = answerpin("report", "-o", "-")
    assert text(page, ".figure") == ["1", "100%", "0%", "–", "–"]
    assert "have no times" in page


@given(
    st.dictionaries(st.integers(-720_000, 3_000_000) | st.integers(20_000, 20_400), st.integers(1, 10**6), min_size=1)
)
def test_any_history_fits_the_chart(days):
    timeline = charts.timeline(Counter({(day, "solved"): count for day, count in days.items()}))
    heights = [period.counts.total() for period in timeline.periods]
    assert len(heights) <= 36
    assert max(heights) <= timeline.top <= 2 * max(heights)
    assert sum(heights) == sum(days.values()) or timeline.unit == "year"
    assert 1 <= sum(period.labelled for period in timeline.periods) <= 5


def hostile_page():
    bot, ref = busy(), ThreadRef(SCRIPT, "python", "t")
    for number, url in enumerate(["javascript:document.title='ran'", f"https://example.org/{SCRIPT}"]):
        bot.ref = ref = ThreadRef(SCRIPT, "python", str(number))
        bot.send(Described(ref, bot.now, SCRIPT + "w" * 200))
        for post, author, body in (("q", "ann", SCRIPT), ("1", "bo", SCRIPT), ("2", "ann", "1=0.9!")):
            made = Post(post, body, author, datetime.fromtimestamp(bot.now, UTC), url=url)
            bot.send(Posted(ref, made, "html", bot.now, post == "q", name=SCRIPT + "w" * 200))
        bot.tell("mark", "1", ANN)
    return render(bot.store, Config(defaults=ChannelSettings()), [SCRIPT, "help"], Dictated, bot.now)


def test_members_text_and_addresses_stay_text():
    tree = LexborHTMLParser(hostile_page())
    assert not tree.css("script, img, link, iframe, [onerror], [style], [src]")
    assert tree.css_first("h2").text() == SCRIPT
    assert all(re.match(r"#community-|https://example.org/", link.attributes["href"]) for link in tree.css("a"))


# The page itself may run nothing, so a page around it does the measuring.
PROBE = """<iframe src="report.html" width="360"></iframe><iframe src="report.html" width="1200"></iframe><pre></pre>
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify([frames[0], frames[1]].map(frame => {
  const page = frame.document, width = node => node.getBoundingClientRect().width;
  const [track, bar] = page.querySelectorAll("#community-2 .record .pins rect");
  return {title: page.title, sideways: page.documentElement.scrollWidth > frame.innerWidth, track: width(track),
          share: width(bar) / width(track), background: frame.getComputedStyle(page.body).backgroundColor};
}))</script>"""


@pytest.mark.skipif(not shutil.which("chromium") and not os.environ.get("CI"), reason="needs chromium on PATH")
@pytest.mark.parametrize(("scheme", "background"), [(1, "rgb(245, 246, 248)"), (0, "rgb(17, 21, 28)")])
def test_a_browser_draws_the_page_and_would_run_no_script_that_got_into_it(tmp_path, scheme, background):
    Path("report.html").write_text(hostile_page().replace("</main>", f"</main>{SCRIPT[2:]}"), encoding="utf-8")
    Path("probe.html").write_text(PROBE)
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
        *("--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--dump-dom"),
        f"--user-data-dir={tmp_path / 'profile'}",
        f"--blink-settings=preferredColorScheme={scheme}",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    address = (tmp_path / "probe.html").as_uri()
    dom = subprocess.run(["chromium", *flags, address], capture_output=True, text=True, timeout=120, check=True).stdout
    narrow, wide = json.loads(text(dom, "pre")[0])
    for seen in (narrow, wide):
        assert (seen["title"], seen["sideways"], seen["background"]) == ("answerpin report", False, background)
        assert seen["track"] > 40
        assert seen["share"] == pytest.approx(1 / 3, abs=0.01)
