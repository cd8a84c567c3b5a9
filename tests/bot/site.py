"""A community with a database and a config, on which an admin runs commands."""

import json
import time

import numpy as np
from click.testing import CliRunner

from answerpin.bot.cli.main import main
from answerpin.bot.config import Config
from answerpin.bot.learning.registry import ModelRegistry, read_version
from answerpin.bot.store.database import Store
from answerpin.bot.store.ingest import ingest
from answerpin.engine.playback import history
from answerpin.models.ngrams import hash_ngrams
from tests.engine import guild

LATER = guild.threads(20, 900)
DISCORD = '[communities.guild]\nplatform = "discord"\nguild = 1\nchannels = [2]\n'


class Site:
    def __init__(self, folder):
        self.folder, self.path = folder, folder / "answerpin.db"
        self.store = Store.open(self.path, create=True)
        self.registry = ModelRegistry(None, self.store)
        self.configure("")

    def configure(self, text):
        (self.folder / "answerpin.toml").write_text(text)

    def send(self, events):
        ingest(self.store, events, Config().channel_settings, time.time(), "history")

    def add(self, threads):
        self.send(event for thread in threads for event in history(thread))

    def run(self, *arguments, code=0):
        options = ["--config", str(self.folder / "answerpin.toml"), "--db", str(self.path)]
        result = CliRunner().invoke(main, [*options, *arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    def states(self):
        return [json.loads(line)["state"] for line in self.run("models", "--json").splitlines()]

    def model(self, version):
        return read_version(self.store, "guild", version)[0]

    def knows(self, version, word):
        return bool(np.isin(hash_ngrams([word]), self.model(version).corrections.wording.ngrams).all())

    @property
    def has_learned(self):
        return guild.top1(self.registry.ranker("guild"), LATER) > 0.8
