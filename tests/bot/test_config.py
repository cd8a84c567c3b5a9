from pathlib import Path

import msgspec
import pytest

from answerpin.bot.config import PLATFORMS, Health, Learning, Models, Privacy, load_config
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.models.errors import AnswerpinError

EXAMPLE = Path(__file__).parents[2] / "config.example.toml"
DISCORD = '[communities.py]\nplatform = "discord"\nguild = 1\n'
TOKEN = "MTIzNDU2Nzg5.Gabcde.secret-secret"


def load(folder, text, encoding="utf-8"):
    (folder / "a.toml").write_text(text, encoding=encoding)
    return load_config(folder / "a.toml")


def test_channels_inherit_the_defaults(tmp_path):
    config = load(
        tmp_path, f'[defaults]\nmode = "suggest"\ntips = false\n{DISCORD}channels.7.mode = "observe"\nchannels.8 = {{}}'
    )
    assert [(b.mode, b.tips) for b in config.communities["py"].channels.values()] == [
        ("observe", False),
        ("suggest", False),
    ]
    assert config.live_settings("py", "9").mode == "observe"


@pytest.mark.parametrize("written", ["white_check_mark", ":white_check_mark:", "✅"])
def test_a_mark_emoji_may_be_written_in_any_way(tmp_path, written):
    settings = load(tmp_path, f'[defaults]\nmark_emoji = ["{written}"]').defaults
    assert [settings.is_mark(emoji) for emoji in ("✅", ":white_check_mark:", "👍")] == [True, True, False]


def test_paths_are_relative_to_the_file(tmp_path):
    config = load(tmp_path, '[models]\nranker = "mine"', encoding="utf-8-sig")
    assert (config.database, config.models.ranker) == (tmp_path / "answerpin.db", tmp_path / "mine")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[defaults]\nmdoe = 'pin'", "defaults.mdoe: unknown key; did you mean 'mode'"),
        ("[defaults]\nmode = 'loud'", "defaults.mode: must be one of observe, pin, pin_only, suggest"),
        ("[defaults]\ntips_off = ['nope']", "defaults.tips_off: there is no tip 'nope'"),
        ("[defaults]\npin_threshold = 0.5\nsuggest_threshold = 0.6", "defaults: `suggest_threshold` must not"),
        (f"{DISCORD}channels.7.pin_threshold = 80", "communities.py.channels.7.pin_threshold: Expected `float` <= 1"),
        (DISCORD, "communities.py.channels: list"),
        ("[communities.py]\nplatform = 'irc'", "communities.py.platform: must be one of discord, slack, discourse"),
        (
            "[communities.py]\nplatform = 'discord'\nchannels = [7]",
            "communities.py: Object missing required field `guild`",
        ),
        (f"{DISCORD}channels = [7]\ntoken = '{TOKEN}'", "communities.py.token: secrets go in the environment"),
        (f"{DISCORD}channels = [7]\ntoken_env = '{TOKEN}'", "communities.py.token_env: must be the name of"),
        (f"{DISCORD}channels = ['#help']", "communities.py.channels: '#help' is not a channel id, such as 1000"),
        ("database = 3", "database: Expected a path"),
        ("defaults = 3", "defaults: Expected `object`"),
        ("[defaults\n", "not valid TOML.*line 1"),
    ],
)
def test_errors_name_the_key_and_no_secret(tmp_path, text, message):
    with pytest.raises(AnswerpinError, match=message) as caught:
        load(tmp_path, text)
    assert TOKEN not in str(caught.value)


def test_the_example_is_valid_and_shows_the_real_defaults():
    config = load_config(EXAMPLE)
    assert {settings.platform for settings in config.communities.values()} == set(PLATFORMS)
    assert (config.defaults, config.learning) == (ChannelSettings(), Learning())


def test_every_key_is_documented():
    for page, kinds in [
        ("configuration", [ChannelSettings, Models, Learning, Privacy, Health]),
        *((p, [k.settings]) for p, k in PLATFORMS.items()),
    ]:
        text = "".join((EXAMPLE.parent / "docs" / f"{name}.md").read_text() for name in {page, "configuration"})
        keys = {field.name for kind in kinds for field in msgspec.structs.fields(kind)} - {"name"}
        assert {key for key in keys if f"`{key}`" not in text} == set()
