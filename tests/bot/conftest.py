import pytest

from tests.bot.site import Site
from tests.engine import guild


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.add(guild.threads(60, word="frobnicate"))
    with site.store:
        yield site


@pytest.fixture
def trained(site):
    assert "Version 1 now serves" in site.run("retrain")
    return site
