from pathlib import Path

import pytest

from answerpin.bot.config import parse_config
from answerpin.bot.store import outbox, schedule
from answerpin.engine.language import LANGUAGES
from answerpin.engine.text import built_in
from answerpin.models.errors import AnswerpinError
from tests.bot.simulated_bot import VAGUE, SimulatedBot
from tests.bot.test_commands import answerpin, rows

SLACK = '[communities.w]\nplatform = "slack"\n'


def load(text):
    return parse_config(text, Path("a.toml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[text.en]\nnote.sugested = 'x'",
            "text.en.note.sugested: there is no such line; did you mean 'note.suggested'?",
        ),
        ("[text.en]\nzzz = 'x'", "`answerpin text` lists them"),
        ("[text.en]\nnote.solved = 'See {lnk}'", "there is no placeholder {lnk}; did you mean {link}?"),
        ("[text.en]\nnote.solved = '{link.__class__}'", "there is no placeholder {link.__class__}"),
        ("[text.en]\nnote.solved = '{link} {reasons[0]}'", "there is no placeholder {reasons[0]}"),
        ("[text.en]\ndigest.more = '{count:>999999999}'", "there is no placeholder {count:>999999999}"),
        ("[text.en]\nbutton.mark = 'Yes {'", "there is no placeholder {; this line takes none"),
        ("[text.en]\nnote.solved = 'Solved!'", "must hold {link}"),
        ("[text.en]\nnote.solved = '{link} {link}'", "can hold {link} only once"),
        ("[text.en]\nsubject.tips = 'Tips 1{topic}'", "must hold {topic}, as a word of its own"),
        (f"[text.de]\nbutton.mark = '{'a' * 41}'", "text.de.button.mark: has 41 characters, and must have 1 to 40"),
        (f"[text.de]\nform.heading = '{'🙂' * 13}'", "has 26 characters, and must have 1 to 24"),
        ("[text.en]\nbutton.mark = ' '", "has 0 characters"),
        ('[text.en]\nnote.tips = "a\\nb"', "must be a single line"),
        (f"[text.en]\nnote.tips = '{'https://a.org ' * 4}'", "at most 3 addresses"),
        ("[text.en]\nnote.tips = 3", "must be text in quotes"),
        ("[text.en]\ntyped.mark = 'yes'", "must have 15 to 60"),
        ("[text.en]\ntyped.mark = 'this is `the` one @all'", "members type this"),
        (
            "[text.en]\ntyped.undo = 'Esta es la solución'",
            "text.en.typed.undo: these words already stand for typed.mark",
        ),
        ("[text.it]\nnote.tips = 'x'", "text.it: there is no such language; the choices are en, es, de, fr, pt"),
        ("[text]\n'note.tips' = 'x'", "text: put the lines in a table for their language, such as [text.en]"),
        (f"{SLACK}channels = ['C1']\ntext.fr.note.tip = 'x'", "communities.w.text.fr.note.tip: there is no such line"),
        ("[defaults]\nlanguage = 'German'", "defaults.language: must be one of auto, de, en, es, fr, pt"),
    ],
)
def test_a_line_that_would_not_work_is_refused(text, message):
    with pytest.raises(AnswerpinError) as caught:
        load(text)
    assert message in str(caught.value)


def test_a_community_adds_its_own_lines_to_everyones():
    config = load(
        f"""{SLACK}channels = ['C1']\ntext.en.button.mark = 'Ours'
        [text.en]\nbutton.mark = 'Yes'\n'button.reject' = 'No'"""
    )
    ours, german = map(config.communities["w"].catalogue_in, ("en", "de"))
    assert [ours(f"button.{name}") for name in ("mark", "reject", "undo")] == ["Ours", "No", "Undo"]
    assert (config.catalogue_in("en")("button.mark"), german("button.reject")) == ("Yes", "Nicht die Lösung")


@pytest.mark.parametrize(
    ("channel", "written", "language"),
    [
        ("C1", "fr", "fr"),
        ("C1", None, "en"),
        ("C1", "it", "en"),
        ("C2", "fr", "de"),
        ("C2", None, "de"),
        ("C3", "fr", "fr"),
        ("C3", "it", "de"),
        ("elsewhere", None, "de"),
        ("elsewhere", "fr", "fr"),
    ],
)
def test_the_language_is_the_channels_or_the_members(channel, written, language):
    config = load(f"{SLACK}channels.C1 = {{}}\nchannels.C2.language = 'de'\nchannels.C3.fallback_language = 'de'")
    assert config.communities["w"].catalogue(channel, written).language == language


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_listing_is_a_config_with_every_line(language, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load(answerpin("text", "--language", language)).text == {language: built_in(language)}


def test_the_listing_shows_the_current_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = f"[text.en]\nbutton.mark = 'Yes'\n{SLACK}channels = ['C1']\ntext.en.button.mark = 'Ours'"
    Path("answerpin.toml").write_text(config)
    assert answerpin("text", "button.mark") == '[text.en]\n\nbutton.mark = "Yes"  # overridden\n'
    assert rows("text", "button.mark", "--community", "w") == [
        {"key": "button.mark", "text": "Ours", "overridden": True}
    ]
    assert "no community 'x'; it has w" in answerpin("text", "--community", "x", status=1)


def test_the_first_releases_notes_are_not_rewritten():
    bot = SimulatedBot()
    bot.ask(VAGUE)
    bot.wait()
    bot.say("1", "bo", "1=0.6")
    bot.wait(30_000)
    assert (bool(bot.tips), bot.shows) == (True, (None, ("suggested", "1")))
    for slot, path, value in (("tips", "$.tips[0].text", '"Older words."'), ("answer", "$.reasons", '["so"]')):
        sql = "UPDATE outbox SET shown = json_set(shown, ?1, json(?2)), wanted = json_set(shown, ?1, json(?2))"
        bot.store.run(f"{sql} WHERE slot = ?3", path, value, slot)
    schedule.wake(bot.store, bot.thread_id, bot.now)
    bot.evaluate()
    assert outbox.begin_next(bot.store, "help", bot.now) is None
