import random
import re
from pathlib import Path

import pytest

from answerpin.adapters.cards import Link, line
from answerpin.engine.language import LANGUAGES
from answerpin.engine.text import ENGLISH, Catalogue, built_in
from answerpin.engine.text.catalogue import PLACEHOLDER
from answerpin.engine.text.overrides import ambiguous_command, fault_in

ROOT = Path(__file__).parents[2]
HERE = Link("a heading", "https://example.org/1")


def shape(template):
    return sorted(PLACEHOLDER.findall(template)), "]({link})" in template


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_each_language_has_the_keys_and_placeholders_of_english(language):
    theirs, english = ({key: shape(its) for key, its in built_in(each).items()} for each in (language, "en"))
    assert theirs == english
    assert {key for key, its in built_in(language).items() if its == built_in("en")[key]} <= {
        "note.one_reason",
        "thread.untitled",
    }


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_bots_own_lines_keep_the_limits_that_an_admins_must(language):
    assert {key: fault for key, its in built_in(language).items() if (fault := fault_in(key, its))} == {}
    assert ambiguous_command({}) is None


def test_every_reason_that_a_model_gives_has_a_line():
    source = "".join(path.read_text() for path in (ROOT / "engine").rglob("*.py") if "training" not in path.parts)
    reasons = set(re.findall(r'"((?:the asker|it|its author) [a-z]+ [a-z ]+)"', source)) - {"it reads like an answer"}
    assert len(reasons) > 8
    assert [phrase for phrase in reasons if Catalogue("de").reason(phrase) is None] == []


def test_a_plugins_reason_shows_only_in_english():
    assert [text.reason("it has many votes") for text in (ENGLISH, Catalogue("fr"))] == ["it has many votes", None]


def test_a_thousand_has_no_comma_where_that_is_the_decimal_mark():
    assert "3,000" in ENGLISH("check.too_long", count=3000)
    assert "3000" in Catalogue("de")("check.too_long", count=3000)


@pytest.mark.parametrize(
    ("override", "parts"),
    [
        ("See [this]({link}).", ("See ", Link("this", HERE.url), ".")),
        ("{link}", (HERE,)),
        ("[Rules](https://x.org/a_b), {link}", (Link("Rules", "https://x.org/a_b"), ", ", HERE)),
        ("{link} or https://x.org/faq.", (HERE, " or ", Link("https://x.org/faq", "https://x.org/faq"), ".")),
        ("{link} [no](javascript:x)", (HERE, " [no](javascript:x)")),
    ],
)
def test_a_lines_links(override, parts):
    assert line(Catalogue("en", {"note.suggested": override}), "note.suggested", HERE).parts == parts


def test_a_value_adds_neither_a_link_nor_a_placeholder():
    cause = "[x](https://x.org) {cause} {link}"
    assert line(ENGLISH, "refusal.cannot", cause=cause).parts == (f"I cannot do that: {cause}.",)


def test_any_override_that_is_accepted_can_be_shown():
    rng, accepted = random.Random(0), 0
    pieces = ["{link}", "{reasons}", "[", "]", "(", ")", "](", "[a]({link})", "{", "}", " ", "a", "https://x.org/", "."]
    for _ in range(5000):
        override = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        if fault_in("note.solved", override) is None:
            accepted += 1
            shown = line(Catalogue("en", {"note.solved": override}), "note.solved", HERE, reasons="")
            assert HERE.url in [part.url for part in shown.parts if isinstance(part, Link)], override
            assert "{" not in shown.plain
    assert accepted > 300
