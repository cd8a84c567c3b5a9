"""The config file: TOML, validated, with errors that name the key."""

import os
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import msgspec

from ..adapters.platforms import PLATFORMS
from ..adapters.settings import Badge, CommunitySettings, Port
from ..engine.events import ThreadRef
from ..engine.language import LANGUAGES
from ..engine.policy.precision import PIN_PRECISION
from ..engine.policy.settings import ChannelSettings
from ..engine.text import Catalogue, flatten
from ..engine.text.overrides import ambiguous_command, fault_in
from ..models.errors import AnswerpinError

if TYPE_CHECKING:
    from ..models.sentence_encoder import Encode, EncoderSource

T = TypeVar("T", bound=msgspec.Struct)

DEFAULT_PATH = Path("answerpin.toml")
Days = Annotated[float, msgspec.Meta(gt=0, le=36_500)]
Overrides = dict[str, dict[str, str]]  # An admin's own lines, by language and key.


class Models(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Folders that `answerpin train` wrote, in place of the bundled models, and where search gets its own."""

    ranker: Path | None = None
    grader: Path | None = None
    search: Path | None = None
    search_by: Literal["meaning", "words"] = msgspec.field(
        default_factory=lambda: "words" if os.environ.get("ANSWERPIN_SEARCH_BY") == "words" else "meaning"
    )

    @property
    def encoder_source(self) -> "EncoderSource | None":
        """None if search is to go by words alone."""
        from ..models.sentence_encoder import source_of

        return source_of(self.search) if self.search_by == "meaning" else None

    def encoder(self) -> "Encode | None":
        """The search model, if it is wanted and on this machine."""
        return source.get() if (source := self.encoder_source) else None


class Learning(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pin_precision: Annotated[float, msgspec.Meta(ge=0.5, lt=1)] = PIN_PRECISION
    retrain_every_days: Days | None = None


class Privacy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    retention_days: Days | None = None


class Health(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    host: str = "127.0.0.1"
    port: Port | None = None


class _Sections(msgspec.Struct, forbid_unknown_fields=True):
    database: Path
    defaults: dict[str, Any] = {}
    models: dict[str, Any] = {}
    learning: dict[str, Any] = {}
    privacy: dict[str, Any] = {}
    health: dict[str, Any] = {}
    text: dict[str, Any] = {}
    communities: dict[str, Any] = {}


@dataclass(frozen=True)
class Config:
    database: Path = Path("answerpin.db")
    defaults: ChannelSettings = field(default_factory=ChannelSettings)
    models: Models = field(default_factory=Models)
    learning: Learning = field(default_factory=Learning)
    privacy: Privacy = field(default_factory=Privacy)
    health: Health = field(default_factory=Health)
    text: Overrides = field(default_factory=dict)
    communities: dict[str, CommunitySettings] = field(default_factory=dict)

    @cached_property
    def platforms(self) -> dict[str, str]:
        """Each community's platform."""
        return {name: settings.platform for name, settings in self.communities.items()}

    def channel_settings(self, community: str, channel: str) -> ChannelSettings:
        settings = self.communities.get(community)
        return settings.channels.get(channel, self.defaults) if settings else self.defaults

    def catalogue_in(self, language: str) -> Catalogue:
        """With the overrides that hold for every community."""
        return Catalogue(language, self.text.get(language, {}))

    def watches(self, ref: ThreadRef) -> bool:
        return ref.community in self.communities and ref.channel in self.communities[ref.community].channels

    def live_settings(self, community: str, channel: str) -> ChannelSettings:
        """On a live platform, a channel that the config does not list gains nothing new."""
        settings = self.communities.get(community)
        watched = settings.channels.get(channel) if settings else None
        return watched or msgspec.structs.replace(self.defaults, mode="observe")

    def linked_channels(self, community: str, channel: str) -> set[str]:
        """The channels whose solved threads may be linked from `channel`: itself and its group."""
        own = self.channel_settings(community, channel)
        if not own.similar:
            return set()
        settings = self.communities.get(community)
        if settings is None or own.group is None or channel not in settings.channels:
            return {channel}
        return {other for other, its in settings.channels.items() if its.group == own.group}


def load_config(path: Path) -> Config:
    try:
        return parse_config(path.read_text(encoding="utf-8-sig"), path)
    except FileNotFoundError as error:
        raise AnswerpinError(f"there is no config file at {path}: `answerpin init` writes one") from error
    except UnicodeDecodeError as error:
        raise AnswerpinError(f"{path} is not UTF-8 text: save it as UTF-8") from error


def parse_config(text: str, path: Path) -> Config:
    """Paths in `text` are relative to the folder of `path`."""
    try:
        return _Reader(path.parent).config(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise AnswerpinError(f"{path} is not valid TOML: {error}") from error
    except _KeyError as error:
        raise AnswerpinError(f"{path}: {error}") from error


class _KeyError(Exception):
    pass


@dataclass
class _Reader:
    folder: Path

    def config(self, table: dict[str, Any]) -> Config:
        top = self.convert({"database": str(Config.database)} | table, _Sections, "")
        text = _overrides(top.text, "text", {})
        return Config(
            database=top.database,
            defaults=self.channel(top.defaults, "defaults"),
            models=self.convert(top.models, Models, "models"),
            learning=self.convert(top.learning, Learning, "learning"),
            privacy=self.convert(top.privacy, Privacy, "privacy"),
            health=self.convert(top.health, Health, "health"),
            text=text,
            communities={name: self.community(name, its, top.defaults, text) for name, its in top.communities.items()},
        )

    def community(self, name: str, table: Any, defaults: dict[str, Any], text: Overrides) -> CommunitySettings:
        key = f"communities.{name}"
        if not isinstance(table, dict) or str(table.get("platform")) not in PLATFORMS:
            raise _KeyError(f"{key}.platform: must be one of {', '.join(PLATFORMS)}")
        channels = table.get("channels")
        if isinstance(channels, list):
            channels = {str(channel): {} for channel in channels}
        if not channels or not isinstance(channels, dict) or not all(isinstance(c, dict) for c in channels.values()):
            raise _KeyError(f"{key}.channels: list the help channels' ids, or give each a [{key}.channels.ID] table")
        platform = PLATFORMS[table["platform"]]
        try:
            channels = {platform.channel_id(channel): its for channel, its in channels.items()}
        except ValueError as error:
            raise _KeyError(f"{key}.channels: {error}") from error
        if digest := table.get("digest_channel"):
            try:
                table = table | {"digest_channel": platform.digest_id(str(digest))}
            except ValueError as error:
                raise _KeyError(f"{key}.digest_channel: {error}") from error
        channels = {c: self.channel(defaults | its, f"{key}.channels.{c}") for c, its in channels.items()}
        text = _overrides(table.get("text", {}), f"{key}.text", text)
        settings = self.convert(table | {"name": name, "channels": channels, "text": text}, platform.settings, key)
        channels = {channel: _reading_badge(its, settings.badge) for channel, its in channels.items()}
        return msgspec.structs.replace(settings, channels=channels)

    def channel(self, table: dict[str, Any], key: str) -> ChannelSettings:
        settings = self.convert(table, ChannelSettings, key)
        if settings.tips_off:
            from ..engine.tips import TIP_IDS

            for tip in sorted(settings.tips_off.difference(TIP_IDS)):
                raise _KeyError(f"{key}.tips_off: there is no tip {tip!r}{_nearest(tip, TIP_IDS)}")
        return msgspec.structs.replace(
            settings, mark_emoji=_emoji(*settings.mark_emoji), solved_emoji=_emoji(*settings.solved_emoji)
        )

    def convert(self, table: dict[str, Any], kind: type[T], key: str) -> T:
        prefix = f"{key}." if key else ""
        for name in table.keys() - {*kind.__struct_fields__, kind.__struct_config__.tag_field}:
            if f"{name}_env" in kind.__struct_fields__:
                raise _KeyError(f"{prefix}{name}: secrets go in the environment; `{name}_env` names the variable")
            raise _KeyError(f"{prefix}{name}: unknown key{_nearest(name, kind.__struct_fields__)}")
        try:
            return msgspec.convert(table, kind, strict=False, dec_hook=self.path)
        except msgspec.ValidationError as error:
            cause, _, where = str(error).partition(" - at `$.")
            name = re.split(r"\W", where)[0]
            raise _KeyError(f"{prefix + name if name else key}: {_explain(cause, kind, name)}") from error

    def path(self, kind: type, value: Any) -> Path:
        if not isinstance(value, str):
            raise TypeError("Expected a path in quotes")
        return self.folder / Path(value).expanduser()


def _overrides(table: Any, key: str, inherited: Overrides) -> Overrides:
    if not isinstance(table, dict) or not all(isinstance(lines, dict) for lines in table.values()):
        raise _KeyError(f"{key}: put the lines in a table for their language, such as [{key}.en]")
    merged = dict(inherited)
    for language, nested in table.items():
        if language not in LANGUAGES:
            raise _KeyError(f"{key}.{language}: there is no such language{_nearest(language, LANGUAGES)}")
        for name, line in (lines := flatten(nested)).items():
            if fault := fault_in(name, line):
                raise _KeyError(f"{key}.{language}.{name}: {fault}")
        merged[language] = inherited.get(language, {}) | lines
    if table and (fault := ambiguous_command(merged)):
        raise _KeyError(f"{key}.{fault}")
    return merged


def _emoji(*names: str) -> frozenset[str]:
    """Slack shows an emoji's name without its colons."""
    return frozenset(re.sub(r"^[A-Za-z0-9_+-]+$", r":\g<0>:", name.strip()) for name in names)


def _reading_badge(settings: ChannelSettings, badge: Badge | None) -> ChannelSettings:
    """What the bot puts on solved threads also means "solved" when a person puts it there."""
    if badge is None:
        return settings
    if badge.kind == "tag":
        return msgspec.structs.replace(settings, solved_tags=settings.solved_tags | {badge.name})
    return msgspec.structs.replace(settings, solved_emoji=settings.solved_emoji | _emoji(badge.name))


def _nearest(word: str, known: Collection[str]) -> str:
    close = get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else f"; the choices are {', '.join(known)}"


def _explain(cause: str, kind: type[msgspec.Struct], name: str) -> str:
    if name.endswith("_env"):
        return "must be the name of an environment variable, in capitals as in BOT_TOKEN, and not the secret itself"
    info = msgspec.inspect.type_info(kind)
    for its in info.fields if isinstance(info, msgspec.inspect.StructType) else ():
        if its.name == name and isinstance(its.type, msgspec.inspect.LiteralType):
            return f"must be one of {', '.join(map(str, its.type.values))}"
        if its.name == name and "regex" in cause:
            return f"is not valid; an example is {its.default!r}"
    return cause
