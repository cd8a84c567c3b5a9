import json
from functools import cache
from pathlib import Path

import jsonschema
import pytest

from tests.platforms.discord.state import FORUM
from tests.platforms.discord.world import World

SPEC = Path(__file__).parents[4] / "shared/platforms/specs/discord/openapi/openapi.json"
BOOLEANS = {"0": False, "false": False, "1": True, "true": True}


@pytest.fixture
def kind():
    """The kind of the help channel. A test overrides it as a parameter."""
    return FORUM


@pytest.fixture
async def world(kind, monkeypatch):
    """Every request that the bot makes in any of these tests is held against Discord's own description of its API."""
    async with World(kind) as world:
        monkeypatch.setenv("DISCORD_TOKEN", world.api.token)
        yield world
    if SPEC.exists():
        for request in world.api.requests:
            conform(request)


@cache
def _spec():
    return json.loads(SPEC.read_text())


def conform(request):
    operation = _spec()["paths"][request.route][request.method.lower()]
    parameters = {each["name"]: each["schema"] for each in operation.get("parameters", ()) if each["in"] == "query"}
    for name, text in request.query.items():
        _validate(_typed(text, parameters[name]), parameters[name])
    if request.body is not None:
        _validate(_ids_as_text(request.body), operation["requestBody"]["content"]["application/json"]["schema"])


def _ids_as_text(body):
    """discord.py itself writes the members who may be mentioned as numbers, where the description has strings."""
    if isinstance(body, dict) and (users := (body.get("allowed_mentions") or {}).get("users")):
        return body | {"allowed_mentions": body["allowed_mentions"] | {"users": list(map(str, users))}}
    return body


def _typed(text, schema):
    if "$ref" in schema:
        schema = _spec()["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    return {"integer": int, "boolean": BOOLEANS.get}.get(schema.get("type"), str)(text)


def _validate(value, schema):
    jsonschema.Draft202012Validator(schema | {"components": _spec()["components"]}).validate(value)
