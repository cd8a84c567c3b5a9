"""The search command on every platform."""

from tests.platforms.test_scenarios import shows, solved_thread
from tests.platforms.test_upkeep import delete_unnoticed


async def search(world, query):
    return await (world.search("dee", query) if hasattr(world, "search") else world.command("dee", f"search {query}"))


async def test_a_search_quotes_the_solution_only_while_it_exists(bot, world, monkeypatch):
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert "Loop over a copy" in await search(world, "remove dict keys")
    await delete_unnoticed(bot, world, thread, answer, monkeypatch)
    await bot.start()
    assert "no solved thread" in await search(world, "remove dict keys")
