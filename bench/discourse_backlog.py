"""Clean up a backlog on the fake forum, and count the requests, which on a real forum set the pace.

python -m bench.discourse_backlog --topics 20 --topics 500
"""

import asyncio
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from click.testing import CliRunner

from answerpin.bot.cli.main import main as answerpin
from bench.measure import print_table
from tests.platforms.discourse.test_backlog import FIXES, WORKED, old_topic
from tests.platforms.discourse.world import World

_REQUESTS_A_MINUTE = 54
_STEPS = (["backfill"], ["sweep"], ["sweep", "--apply"], ["sweep", "--undo"])


async def measure(topics: int, folder: Path) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    async with World() as world:
        os.environ.update(world.environment)
        del world.settings["webhook_port"]
        world.settings["solved_tag"] = "solved"
        (config := folder / "answerpin.toml").write_text(world.config("forum"))
        threads = [await old_topic(world, f"asker{n}", *FIXES[n % len(FIXES)], WORKED) for n in range(topics)]
        for step in _STEPS:
            asked, started = world.api.counts.total(), time.process_time()
            result = await asyncio.to_thread(CliRunner().invoke, answerpin, ["--config", str(config), *step])
            if result.exit_code:
                raise click.ClickException(result.output)
            seconds, requests = time.process_time() - started, world.api.counts.total() - asked
            accepted = sum(bool(world.pins(thread)) for thread, *_ in threads)
            minutes = f"{requests / _REQUESTS_A_MINUTE:.1f}"
            rows.append((topics, " ".join(step), accepted, f"{seconds:.1f}", requests, minutes))
    return rows


@click.command(help=__doc__)
@click.option("--topics", "sizes", multiple=True, default=[20, 500])
def main(sizes: tuple[int, ...]) -> None:
    rows = []
    for topics in sizes:
        with TemporaryDirectory() as folder:
            rows += asyncio.run(measure(topics, Path(folder)))
    pace = f"Minutes at {_REQUESTS_A_MINUTE} a minute"
    print_table(["Topics", "Command", "Accepted afterwards", "CPU seconds, with the fake's", "Requests", pace], rows)


if __name__ == "__main__":
    main()
