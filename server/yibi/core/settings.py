"""Server settings: `settings.toml` in the data directory, overridden by the options of `yibi serve`."""

import ipaddress
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from yibi.core.data_directory import DataDirectory
from yibi.core.errors import YibiError, format_validation_error
from yibi.core.rule_files import read_toml
from yibi.core.urls import ParsedUrl

SETTINGS_FILENAME = "settings.toml"
_FORMAT_VERSION = 1


class ServerSettings(BaseModel):
    """The listening address, TLS files and access restrictions. The field names are the keys of settings.toml."""

    # Reject unknown keys, so that a misspelled setting is not silently ignored.
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: int = _FORMAT_VERSION
    host: str = "127.0.0.1"
    port: int = Field(default=8765, ge=0, le=65535)
    names: list[str] = []  # accepted in the Host header, besides `host` and loopback
    sites: list[str] = []  # EHR origins that use the embed script
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    behind_proxy: bool = False
    requests_per_second: int = Field(default=3000, ge=1)  # per client address

    @field_validator("format")
    @classmethod
    def _validate_format_version(cls, version: int) -> int:
        if version > _FORMAT_VERSION:
            raise ValueError(
                f"format {version} requires a newer Yibi; the maximum is {_FORMAT_VERSION}. Upgrade or restore a backup"
            )
        return version

    @field_validator("host")
    @classmethod
    def _normalize_ip_address(cls, host: str) -> str:
        return "127.0.0.1" if host == "localhost" else str(ipaddress.ip_address(host))

    @field_validator("names")
    @classmethod
    def _normalize_host_names(cls, names: list[str]) -> list[str]:
        """Return `names` in the form that browsers send in the Host header, without ports."""
        return [ParsedUrl.parse(name if "://" in name else f"https://{name}").host for name in names]

    @field_validator("sites")
    @classmethod
    def _normalize_origins(cls, sites: list[str]) -> list[str]:
        return [ParsedUrl.parse(site).origin for site in sites]

    @classmethod
    def load(cls, data_directory: DataDirectory, **overrides: object) -> Self:
        """Return the settings stored in `data_directory`, updated with the `overrides` that are not None.

        Relative paths in the file are resolved against `data_directory`.
        """
        path = data_directory.root / SETTINGS_FILENAME
        fields = dict(read_toml(path, cls)) if path.exists() else {}
        fields |= {name: data_directory.root / value for name, value in fields.items() if isinstance(value, Path)}
        fields |= {name: value for name, value in overrides.items() if value is not None}
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise YibiError(format_validation_error(error)) from None

    @property
    def url_host(self) -> str:
        """`host` as written in a URL, where an IPv6 address needs brackets."""
        return f"[{self.host}]" if ":" in self.host else self.host
