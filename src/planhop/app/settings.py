"""planhop.toml: every package's settings, read strictly."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
)

from planhop.cluster.settings import TemporalSettings
from planhop.core.errors import SettingsError, did_you_mean
from planhop.core.paths import SettingsSource
from planhop.core.record import Record
from planhop.core.scope import ALL, AccessTable, Readers, Scope, is_private
from planhop.engine.strategies import RunSettings
from planhop.guards.settings import GuardSettings
from planhop.http.settings import HttpSettings
from planhop.knowledge.settings import KnowledgeSettings
from planhop.models.settings import ModelSettings
from planhop.roles.team.settings import TeamSettings
from planhop.shop.settings import ShopSettings
from planhop.store.location import SettingsLocation
from planhop.tools.settings import ToolSettings

DEFAULT_FILE = Path("planhop.toml")
_IN_TOML = {"tuple_type": "a list, in [brackets]", "model_type": "a table", "dict_type": "a table"}

Config = str | os.PathLike[str] | Mapping[str, Any] | None
"""A settings file, or its tables as a dictionary. `None` reads ./planhop.toml if there is one."""


KeyRole = Literal["user", "staff", "admin"]
"""Each may do all that those before it may."""


class KeySettings(Record):
    """One user's key to the server. The table's name is the user's."""

    env: str
    """The environment variable that holds the key, which has at least 16 characters."""
    role: KeyRole = "user"
    """`staff` may also handle drafts and tickets. `admin` may also change documents and read metrics."""
    brand: str = "default"
    """The brand that the key gives access to."""
    groups: tuple[str, ...] = ()
    """The user's groups, which open the collections that `access` limits to them. A role opens none."""


class ServerLimits(Record):
    """The most that the server accepts."""

    body_bytes: PositiveInt = 1_000_000
    """The largest request body, chunked or not. A larger one gets 413."""
    upload_bytes: PositiveInt = 100_000_000
    """The largest upload, for all the files of one request (up to 1,000). A larger one gets 413."""
    reading_seconds: PositiveFloat = 900
    """The time allowed for reading the text of one uploaded file. A slower file is skipped."""
    requests_a_minute: PositiveInt = 6000
    """For each key. Further requests get 429, with `Retry-After`."""
    shopper_requests_a_minute: PositiveInt = 240
    """For each network address. Further requests get 429, with `Retry-After`."""
    runs: PositiveInt = 256
    """Runs at once in one process; planning and indexing each count as one. Further ones get 429."""


def _origin(text: str) -> str:
    url = urlsplit(text.lower())
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/") or "*" in text:
        raise ValueError("it should be a site's scheme and host, as in https://shop.example")
    return f"{url.scheme}://{url.netloc}".removesuffix(":443" if url.scheme == "https" else ":80")


def _provider_url(text: str) -> str:
    url = urlsplit(text)
    is_local = url.scheme == "http" and url.hostname in ("localhost", "127.0.0.1", "::1")
    if not (is_local or (url.scheme == "https" and url.hostname)):
        raise ValueError("it should start with https://, unless the provider is on this machine")
    return text


ProviderUrl = Annotated[str, AfterValidator(_provider_url)]


class OidcSettings(Record):
    """Sign-in with your company's OpenID Connect provider. It needs the `oidc` extra."""

    issuer: ProviderUrl
    """The provider's address, exactly as its tokens give it in `iss`."""
    client_id: Annotated[str, Field(min_length=1)]
    """The client that you registered there, with the page's address as its redirect URI."""
    client_secret_env: str | None = None
    """The environment variable that holds the client's secret. A public client has none."""
    roles: Annotated[dict[KeyRole, Readers], Field(min_length=1)]
    """For each role, the groups that have it, or `"everyone"`. Whoever has no role is refused."""
    name: str = "your company account"
    """What the page's button calls it, after "Sign in with"."""
    brand: str = "default"
    """The brand that its users have access to."""
    audience: str | None = None
    """What a bearer token's `aud` must hold. By default, `client_id`."""
    scopes: tuple[str, ...] = ()
    """What the page asks for beside `openid`. Some providers tell groups only with the scope `groups`."""
    user_claim: str = "sub"
    """The claim that names the user, who is known here as `oidc:NAME`. Choose one that users can't change."""
    groups_claim: str = "groups"
    """The claim that lists the user's groups. A dot leads into an object, as in `realm_access.roles`."""
    roles_claim: str | None = None
    """The claim whose values `roles` names. By default, `groups_claim`."""
    session_hours: Annotated[float, Field(gt=0, le=720)] = 8
    """How long a sign-in on the page lasts. A change of groups at the provider counts from the next one."""


class ServerSettings(Record):
    """Who may use `planhop serve`, and from where."""

    keys: dict[str, KeySettings] = {}
    """By the name of the user whom each stands for."""
    oidc: OidcSettings | None = None
    """With it, people sign in with your company's provider, and the API takes that provider's tokens."""
    hosts: tuple[str, ...] = ()
    """The names that the server is reached by, besides localhost and its addresses."""
    origins: dict[str, tuple[Annotated[str, AfterValidator(_origin)], ...]] = {}
    """For each brand, the sites whose pages may show its widget."""
    secret_env: str | None = None
    """The variable with the secret that signs tokens and sign-ins. By default, one is kept in the store."""
    limits: ServerLimits = ServerLimits()

    @property
    def has_keys(self) -> bool:
        """Whether callers must say who they are, with a key or a sign-in."""
        return bool(self.keys or self.oidc)


def _collection(name: str) -> str:
    if name == ALL or is_private(name):
        raise ValueError("name one shared collection; a private one is always its user's alone")
    return name


def _dotted(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads the key `tools.sql.sales` as tables within tables."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= (
            _dotted(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {f"{prefix}{name}": value}
        )
    return flat


class SourceSettings(Record):
    """Documents that `planhop serve` keeps current. The table's name is shown on the page."""

    path: SettingsSource
    """A file, a folder, a web address, or an fsspec URL such as `s3://bucket/reports`."""
    collection: Annotated[str, Field(pattern=r"\S")] = "default"
    """The collection that they go into."""
    metadata: dict[str, str | int] = {}
    """Fields to filter them by."""
    minutes: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """The time between refreshes, in place of `refresh_minutes`."""


class BrandSettings(Record):
    """One brand's own tools, team and shop, with their credentials."""

    tools: ToolSettings = ToolSettings()
    team: TeamSettings = TeamSettings()
    shop: ShopSettings | None = None
    sources: dict[str, SourceSettings] = {}
    refresh_minutes: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 15
    """How often the server refreshes sources, `[team.documents]` and exports. With 0, only on request."""
    access: Literal["everyone"] | dict[Annotated[str, AfterValidator(_collection)], Readers] | None = None
    """For each collection, and each tool's table such as `tools.sql.sales`, the groups that may use it, or
    `"everyone"`. Once any brand has this table, a collection that is not named is read only by the operator,
    and a tool that is not named is refused. `access = "everyone"` opens all of a brand's.
    """

    @field_validator("access", mode="before")
    @classmethod
    def _with_dotted_keys(cls, table: object) -> object:
        return _dotted(table) if isinstance(table, Mapping) else table


class Settings(BrandSettings):
    """The `tools`, `team` and `shop` tables are those of every brand, until `brands` names some."""

    store: SettingsLocation = Path(".planhop")
    """The folder that holds documents, runs and memory, or a `postgresql://` URL."""
    models: ModelSettings = ModelSettings()
    run: RunSettings = RunSettings()
    knowledge: KnowledgeSettings = KnowledgeSettings()
    http: HttpSettings = HttpSettings()
    guards: GuardSettings = GuardSettings()
    server: ServerSettings = ServerSettings()
    temporal: TemporalSettings | None = None
    """With it, runs and indexing go to `planhop worker` processes."""
    telemetry: bool = False
    """Sends OpenTelemetry spans to the tracer provider that your program has set up."""
    brands: dict[str, BrandSettings] = {}

    def of_brand(self, brand: str) -> BrandSettings:
        if brand in self.brands:
            return self.brands[brand]
        if self.brands and brand != Scope().brand:
            raise SettingsError(f"there is no brand {brand!r}; {did_you_mean(brand, self.brands)}")
        return self

    def access_of(self, brand: str) -> AccessTable | None:
        """A table under the wrong heading must not leave open the brand that it was meant for."""
        for settings in (self.brands.get(brand, self), self):
            if settings.access is not None:
                return settings.access
        return {} if any(isinstance(each.access, dict) for each in self.brands.values()) else None


def load_settings(config: Config | Settings) -> Settings:
    if isinstance(config, Settings):
        return config
    if config is None:
        config = DEFAULT_FILE if DEFAULT_FILE.exists() else {}
    if isinstance(config, Mapping):
        return _validated(config, "the settings", Path())
    path = Path(config)
    try:
        raw = path.read_bytes()
        tables = tomllib.loads(raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
    except OSError as error:
        raise SettingsError(
            f"can't read {path}: {error.strerror}; check the path given to --config"
        ) from None
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8; save it again in that encoding") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error}; mend that line") from None
    return _validated(tables, str(path), path.parent)


def _validated(tables: Mapping[str, Any], origin: str, folder: Path) -> Settings:
    try:
        return Settings.model_validate(tables, context={"folder": folder})
    except ValidationError as error:
        faults = error.errors()
        fault = next((each for each in faults if each["type"] == "extra_forbidden"), faults[-1])
        keys, owner = _locate(fault["loc"], tables)
        if fault["type"] == "extra_forbidden":
            mend = did_you_mean(keys[-1], owner.model_fields)
            raise SettingsError(f"{origin}: there is no setting {'.'.join(keys)}; {mend}") from None
        if fault["type"] == "missing":
            raise SettingsError(f"{origin}: {'.'.join(keys)} is missing; add it") from None
        problem = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        problem = f"it should be {_IN_TOML[fault['type']]}" if fault["type"] in _IN_TOML else problem
        raise SettingsError(f"{origin}: {'.'.join(keys)} is wrong: {problem}") from None


def _locate(location: tuple[int | str, ...], tables: Mapping[str, Any]) -> tuple[list[str], type[BaseModel]]:
    """The keys that the user wrote, without pydantic's own labels, and the type that holds the last one."""
    keys: list[str] = []
    owner: type[BaseModel] = Settings
    inner = owner
    data: Any = tables
    for key in location:
        if (isinstance(data, Mapping) and key in data) or (isinstance(data, list) and isinstance(key, int)):
            keys.append(str(key))
            data, owner = data[key], inner  # type: ignore[index]
            if field := owner.model_fields.get(str(key)):
                inner = _record_in(field.annotation) or inner
        elif key in inner.model_fields:
            keys.append(str(key))
    return keys, owner


def _record_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_record_in, get_args(annotation))), None)
