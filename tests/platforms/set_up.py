"""What an admin types, for the scenarios that go from `init` to the report."""

import re

from selectolax.lexbor import LexborHTMLParser

from tests.platforms.harness import DEFAULTS
from tests.platforms.test_scenarios import answerpin


async def succeeds(bot, *arguments):
    result = await answerpin(bot, *arguments)
    assert result.exit_code == 0, result.output or repr(result.exception)
    return result.output


async def initialise(bot, api_url, *options, community=""):
    """Run `init` for one community and return what it says. Only the waits and the platform's address are changed."""
    bot.config_path.unlink()
    advice = await succeeds(bot, "init", *options)
    config = re.sub(r"\[communities\.\w+\]", "[communities.help]", bot.config_path.read_text())
    bot.config_path.write_text(config.replace("[defaults]\n", DEFAULTS) + f'api_url = "{api_url}"\n{community}\n')
    return advice


def open_questions(report):
    return [row.text() for row in LexborHTMLParser(report).css(".open tbody tr")]


async def counts(bot, *labels):
    """The figures that `status` gives under these labels."""
    status = await succeeds(bot, "status")
    return [int(re.search(rf"{label}: (\d+)", status)[1]) for label in labels]
