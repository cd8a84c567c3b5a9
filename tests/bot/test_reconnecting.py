from contextlib import closing
from types import SimpleNamespace

import pytest

from answerpin.adapters.contract import TransientError
from answerpin.bot.config import Config
from answerpin.bot.service import runtime
from answerpin.bot.store.database import Store


@pytest.mark.parametrize(("lasts", "grows"), [(1, True), (90, False)])
async def test_pauses_grow_only_while_connections_end_at_once(lasts, grows, tmp_path, monkeypatch):
    clock, pauses, backoff = [0], [], runtime.backoff
    monkeypatch.setattr(runtime, "backoff", lambda state: pauses.append(backoff(state)) or 0)

    async def listen():
        clock[0] += lasts
        if len(pauses) < 6:
            raise TransientError("the connection ended")

    with Store.open(tmp_path / "a.db", create=True) as store, closing(runtime.Runtime(Config(), store)) as bot:
        monkeypatch.setattr(runtime, "time", SimpleNamespace(monotonic=lambda: clock[0]))
        await bot.retry_forever("help", listen)
    assert pauses[-1] == pauses[0] * (32 if grows else 1)
