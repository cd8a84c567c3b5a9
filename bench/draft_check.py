"""How long a member waits for a draft check, from a running bot on the three fake platforms.

python -m bench.draft_check
"""

import asyncio
import time
from pathlib import Path

import click

from bench.measure import p50_p95, print_table, scratch
from tests.platforms.process import serving
from tests.platforms.stories import confirmed

_CHECKS = 6  # For each draft. Together they stay under a member's limit of commands a minute.
_REPORT = "Since I upgraded to 2.4 the importer stops at row {0}, although the file has 9{0} rows. What can I check?\n"
DRAFTS = {
    "A bare complaint": "my importer {0} doesn't work",
    "100 words": _REPORT * 5,
    "2,800 characters, half of them code": _REPORT * 13 + "for (const row of rows{0}) save(row.id, row.total);\n" * 27,
}


def cpu_ms(pid: int) -> float:
    """The time that a process's threads have spent on a core."""
    return sum(int(its.read_text().split()[0]) for its in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e6


async def measure(folder: Path, solved: int) -> list[tuple[object, ...]]:
    rows: list[tuple[object, ...]] = []
    async with serving(folder) as (bot, worlds):
        for platform, world in worlds.items():
            for number in range(solved):
                await confirmed(world, number)
            await world.check("dee", "Warming up", "The first check loads the models.")
            for name, draft in DRAFTS.items():
                waits, before = [], cpu_ms(bot.process.pid)
                for number in range(_CHECKS):
                    started = time.perf_counter()
                    await world.check("dee", "The importer stops early", draft.format(number))
                    waits.append(1000 * (time.perf_counter() - started))
                rows.append((platform, name, *p50_p95(waits), (cpu_ms(bot.process.pid) - before) / _CHECKS))
    return rows


@click.command(help=__doc__)
@click.option("--solved", default=10, help="Solved threads on each platform, for the check to search.")
def main(solved: int) -> None:
    with scratch() as name:
        rows = asyncio.run(measure(Path(name), solved))
    print_table(["Platform", "Draft", "Wait, p50 (ms)", "Wait, p95 (ms)", "The bot's CPU (ms)"], rows)


if __name__ == "__main__":
    main()
