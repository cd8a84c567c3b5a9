"""`answerpin init`, in a terminal and in a script, and what `doctor` finds without a platform."""

import re
from pathlib import Path

import pytest
from click import testing

from answerpin.adapters.platforms import PLATFORMS
from answerpin.bot.cli.offers import OFFERS
from answerpin.bot.config import load_config
from answerpin.engine.policy.settings import ChannelSettings

from .test_commands import answerpin

CONFIG = Path("answerpin.toml")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(testing._NamedTextIOWrapper, "isatty", lambda _: True)


def typed(*lines):
    """The answers, and then Enter for every offer."""
    return "".join(f"{line}\n" for line in (*lines, *[""] * len(OFFERS)))


@pytest.mark.usefixtures("terminal")
def test_a_bad_answer_is_asked_again_and_the_good_ones_are_kept():
    output = answerpin("init", keys=typed("irc", "Discord", "42", "My Server", "-7", "7", "11, #help 12", "13"))
    settings = load_config(CONFIG).communities["discord"]
    assert (settings.guild, list(settings.channels)) == (7, ["11", "12", "13"])
    assert output.count("The Discord application id") == 1
    assert "'#help' is not a channel id, such as 100000000000000002" in output
    assert "client_id=42&" in output


@pytest.mark.usefixtures("terminal")
def test_a_bad_option_is_asked_again_and_enter_ends_the_list():
    keys = typed("ftp://forum.example.org", "https://example.org/forum/c/help/5", "support", "5 billing 5", "")
    answerpin("init", "--platform", "discourse", "--url", "my forum", keys=keys)
    settings = load_config(CONFIG).communities["discourse"]
    assert (settings.url, list(settings.channels)) == ("https://example.org/forum", ["5"])


@pytest.mark.usefixtures("terminal")
def test_a_folder_that_cannot_hold_the_config_is_refused_before_any_question():
    assert "Platform" not in answerpin("--config", "missing/answerpin.toml", "init", status=1)


@pytest.mark.parametrize("name", ["#help", "help", "#büro-hilfe", "#1"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_channel_s_name_is_refused_with_an_example(platform, name):
    output = answerpin("init", "--platform", platform, "--channel", name, status=2)
    assert f"such as {PLATFORMS[platform].channel.example}" in output
    assert not CONFIG.exists()


@pytest.mark.parametrize(
    ("platform", "text", "channel"),
    [
        ("discord", "https://discord.com/channels/7/11", "11"),
        ("discord", "<#11>", "11"),
        ("slack", "https://acme.slack.com/archives/C01AB", "C01AB"),
        ("slack", "https://app.slack.com/client/T0123/G01AB", "G01AB"),
        ("slack", "<#C01AB|help>", "C01AB"),
        ("slack", '"C01AB"', "C01AB"),
        ("discourse", "https://forum.example.org/c/support/5", "5"),
        ("discourse", "https://example.org/forum/c/3d/2-printers/15/l/latest", "15"),
    ],
)
def test_a_link_or_a_mention_stands_for_its_id(platform, text, channel):
    answerpin("init", "--platform", platform, "--channel", text)
    assert list(load_config(CONFIG).communities[platform].channels) == [channel]


def test_a_script_gets_examples_to_replace_for_every_platform():
    output = answerpin("init", *(f"--platform={name}" for name in PLATFORMS))
    assert list(load_config(CONFIG).communities) == list(PLATFORMS)
    assert "Replace the examples" in output
    assert "client_id=YOUR_APPLICATION_ID" in output


@pytest.mark.parametrize("platform", PLATFORMS)
def test_doctor_refuses_a_channel_s_name_with_an_example(platform):
    example = PLATFORMS[platform].channel.example
    answerpin("init", "--platform", platform)
    CONFIG.write_text(CONFIG.read_text().replace(f'["{example}"]', '["#help"]'))
    output = answerpin("doctor", status=1)
    assert f"communities.{platform}.channels: '#help' is not a" in output
    assert f"such as {example}" in output


def test_doctor_reports_a_damaged_database_and_goes_on(monkeypatch):
    monkeypatch.delenv("SLACK_BOT_TOKEN", raising=False)
    answerpin("init", "--platform", "slack")
    Path("answerpin.db").write_text("not a database" * 100)
    output = answerpin("doctor", status=1)
    assert "damaged" in output
    assert "SLACK_BOT_TOKEN" in output


@pytest.mark.usefixtures("terminal")
def test_a_terminal_is_offered_each_option_and_enter_leaves_it_off():
    answerpin("init", keys=typed("discord", "42", "7", "11", "Done ✔", "21, 22", "", "", "n", "y", "soon", "-1", "48"))
    settings = load_config(CONFIG).communities["discord"]
    channel = settings.channels["11"]
    assert (settings.solved_tag, settings.helpers, settings.digest_channel) == ("Done ✔", {"21", "22"}, None)
    assert (channel.open_threads, channel.close_solved, channel.remind_after_hours) == (False, True, 48)
    assert "Done ✔" in channel.solved_tags


@pytest.mark.usefixtures("terminal")
@pytest.mark.parametrize(
    ("platform", "before", "link", "digest"),
    [
        ("discord", ["42", "7", "11", "", ""], "https://discord.com/channels/7/12", "12"),
        ("slack", ["C1", "", "Help desk", "", ""], "https://acme.slack.com/archives/C2", "C2"),
        ("discourse", ["https://example.org", "5", "a b", "", "n", ""], "https://example.org/t/2-do/42/7?u=a", "42"),
    ],
)
def test_a_bad_answer_to_an_offer_is_asked_again_and_a_link_names_the_digests_place(platform, before, link, digest):
    output = answerpin("init", "--platform", platform, keys=typed(*before, "#staff", link))
    assert "Error: '#staff' is not a " in output
    assert load_config(CONFIG).communities[platform].digest_channel == digest


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_script_gets_the_offers_as_comments_that_work_once_uncommented(platform):
    answerpin("init", "--platform", platform)
    config = load_config(CONFIG)
    assert (config.defaults, config.communities[platform].badge) == (ChannelSettings(), None)
    CONFIG.write_text(re.sub(r"(?m)^# (\w+ = )", r"\1", CONFIG.read_text(encoding="utf-8")), encoding="utf-8")
    config = load_config(CONFIG)
    assert config.defaults.remind_after_hours == 24
    assert config.communities[platform].badge


def test_an_offer_can_be_an_option_but_only_on_its_platforms():
    assert "goes with --platform discord" in answerpin("init", "--platform", "slack", "--open-threads", status=2)
    answerpin("init", "--platform", "slack", "--solved-emoji", "done", "--helpers", "S1", "--helpers", "U2")
    config = load_config(CONFIG)
    assert (config.defaults.solved_emoji, config.communities["slack"].helpers) == ({":done:"}, {"S1", "U2"})
