"""Run the checks of `yibi doctor`. Each check returns a status message, or raises `YibiError` with a cause and fix."""

import http.client
import shutil
import ssl
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from yibi import phrases
from yibi.blocklist import read_blocklist
from yibi.checks import Checker
from yibi.completion.terms.pinyin import PinyinRules
from yibi.core.auth_tokens import Role, get_or_create_token, get_token_path
from yibi.core.checksums import verify_checksums
from yibi.core.data_directory import RESOURCES_DIRECTORY, DataDirectory
from yibi.core.database import verify_database
from yibi.core.errors import YibiError
from yibi.core.settings import ServerSettings
from yibi.core.sockets import check_bindable, create_ssl_context
from yibi.extraction.model_store import DEFAULT_MODEL_DIRECTORY, get_active_model_directory
from yibi.extraction.pipeline import Extractor
from yibi.generation.blocks import BlockRenderer
from yibi.grounding.grounder import GrounderFactory
from yibi.indexing.index_set import IndexManifest, IndexSet, get_active_index_directory, get_pointer_path
from yibi.maintenance.archive_members import RULES_DIRNAME, find_existing_files
from yibi.maintenance.permissions import check_permissions, find_existing_ancestor
from yibi.notes import schema, store
from yibi.patient.context import ContextBuilder

_RESTORE_HINT = "Run `yibi restore BACKUP` with the last valid backup."
_DISK_MARGIN_BYTES = 100 * 2**20
_HEALTH_TIMEOUT_SECONDS = 2


class CheckResult(NamedTuple):
    name: str
    passed: bool
    message: str


def run_diagnostics(data_directory: DataDirectory, port: int | None = None) -> Iterator[CheckResult]:
    """Run every check on `data_directory` and yield its result. `port` overrides the port in the settings."""
    checks: dict[str, Callable[[DataDirectory], str]] = {
        "permissions": _check_access,
        "disk": _check_disk_space,
        "settings and port": lambda directory: _check_port(ServerSettings.load(directory, port=port)),
        "tokens": _check_tokens,
        "rules": _check_rules,
        "model": _check_models,
        "library": _check_note_store,
        "indexes": _check_indexes,
        "phrases": _check_phrase_store,
    }
    for name, run_check in checks.items():
        try:
            yield CheckResult(name, passed=True, message=run_check(data_directory))
        except (YibiError, OSError) as error:
            yield CheckResult(name, passed=False, message=str(error))


@contextmanager
def _append_hint(hint: str) -> Iterator[None]:
    """Append `hint` to the message of any `YibiError` that the block raises."""
    try:
        yield
    except YibiError as error:
        raise YibiError(f"{str(error).rstrip('.')}. {hint}") from None


def _check_access(data_directory: DataDirectory) -> str:
    check_permissions(data_directory)
    return f"the data directory is {data_directory.root}"


def _check_disk_space(data_directory: DataDirectory) -> str:
    """Require free space for a second copy of `data_directory`.

    An import writes new indexes before it deletes the old ones, and erasing a patient rewrites the note store.
    """
    root = data_directory.root
    free_bytes = shutil.disk_usage(find_existing_ancestor(root)).free
    required_bytes = _DISK_MARGIN_BYTES + sum(path.stat().st_size for path in root.rglob("*") if path.is_file())
    if free_bytes < required_bytes:
        raise YibiError(
            f"{free_bytes // 2**20} MB are free, but an import may require {required_bytes // 2**20} MB. "
            "Free some disk space."
        )
    return f"{free_bytes // 2**20:,} MB free"


def _check_port(settings: ServerSettings) -> str:
    """Validate the TLS files in `settings`, and require that the port is free or used by Yibi."""
    create_ssl_context(settings)
    try:
        check_bindable(settings)
    except YibiError:
        if not _is_yibi_listening(settings):
            raise
        return f"Yibi is serving on port {settings.port}"
    return f"port {settings.port} is free, so Yibi is not running on it"


def _is_yibi_listening(settings: ServerSettings) -> bool:
    """Return whether the address in `settings` responds to Yibi's health check.

    No token is sent, because the listener may be any program. The certificate is not verified, because it is issued
    for a host name and the request goes to an IP address.
    """
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    connection = http.client.HTTPConnection(host, settings.port, timeout=_HEALTH_TIMEOUT_SECONDS)
    if settings.tls_certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(host, settings.port, timeout=_HEALTH_TIMEOUT_SECONDS, context=context)
    try:
        with closing(connection):
            connection.request("GET", "/v1/health")
            with connection.getresponse() as response:
                return response.read(100) == b'{"status":"ready"}'
    except OSError, http.client.HTTPException:
        return False


def _check_tokens(data_directory: DataDirectory) -> str:
    """Validate the token files that exist in `data_directory`, and return their roles."""
    roles: list[Role] = ["writer", "admin"]
    existing_roles = [role for role in roles if get_token_path(data_directory, role).exists()]
    for role in existing_roles:
        get_or_create_token(data_directory, role)
    return " and ".join(existing_roles) or "created on first use"


def _check_rules(data_directory: DataDirectory) -> str:
    """Require that every rule file in `data_directory` has a known name and loads, as does the blocklist."""
    custom_directory, default_directory = data_directory.root / RULES_DIRNAME, RESOURCES_DIRECTORY / RULES_DIRNAME
    filenames = sorted(path.name for path in custom_directory.glob("[!.]*"))
    for filename in filenames:
        if not (default_directory / filename).exists():
            raise YibiError(
                f"Unknown rule file {custom_directory / filename} is not used. "
                f"Remove it, or rename it to match a file in {default_directory}."
            )
    with _append_hint("Correct it, or remove the file to use the default rules."):
        context_builder = ContextBuilder(data_directory, Extractor.load(DEFAULT_MODEL_DIRECTORY, data_directory))
        Checker(data_directory, context_builder)
        GrounderFactory(data_directory, context_builder)
        for load_component in BlockRenderer, read_blocklist:
            load_component(data_directory)
        data_directory.load_rules("readings", PinyinRules)
    return f"custom {', '.join(filenames)}" if filenames else "defaults"


def _check_models(data_directory: DataDirectory) -> str:
    """Validate the active model of `data_directory` and the default model."""
    with _append_hint("Run `yibi model use` with a valid copy, or `yibi model reset` to use the starter model."):
        model_directory = get_active_model_directory(data_directory)
        if model_directory != DEFAULT_MODEL_DIRECTORY:
            _validate_model(model_directory)
    with _append_hint("The starter model is part of the program: reinstall Yibi."):
        _validate_model(DEFAULT_MODEL_DIRECTORY)
    return "the starter model" if model_directory == DEFAULT_MODEL_DIRECTORY else str(model_directory)


def _validate_model(model_directory: Path) -> None:
    """Verify the checksums of `model_directory`, and load it with the default rules."""
    verify_checksums(model_directory)
    Extractor.load_and_validate(model_directory, DataDirectory(RESOURCES_DIRECTORY))


def _check_note_store(data_directory: DataDirectory) -> str:
    """Verify the note store of `data_directory`, and require that it is not empty if indexes were built from it."""
    if store.is_write_locked(data_directory):
        return "locked by another command"
    with _append_hint(_RESTORE_HINT):
        section_count = 0
        if find_existing_files(data_directory, store.DATABASE_FILENAME):
            with store.open_note_store(data_directory) as note_store:
                section_count = sum(count for _, _, count, _ in note_store.count_sections())
            verify_database(data_directory.ensure_path(store.DATABASE_FILENAME), schema.MIGRATIONS)
        if _read_store_revision(data_directory) is None and _read_index_revision(data_directory):
            database_path = data_directory.root / store.DATABASE_FILENAME
            raise YibiError(f"{database_path} is missing or empty, although notes were imported.")
    return f"{section_count:,} sections" if section_count else "nothing imported"


def _check_indexes(data_directory: DataDirectory) -> str:
    """Verify the indexes of `data_directory` and return a summary. Raise `YibiError` if they are stale."""
    if not get_pointer_path(data_directory).exists():
        return "`yibi serve` builds them at startup"
    with _append_hint("Run `yibi reindex` to rebuild them."):
        manifest = IndexSet.load_verified(data_directory).manifest
        store_revision = None if store.is_write_locked(data_directory) else _read_store_revision(data_directory)
        if store_revision not in (manifest.revision, None):
            raise YibiError("The indexes are out of date, as happens after an interrupted import or `yibi forget`.")
    return "built from the example notes" if manifest.from_examples else f"{manifest.notes:,} sections"


def _check_phrase_store(data_directory: DataDirectory) -> str:
    """Verify the phrase database of `data_directory`, if it exists."""
    if not find_existing_files(data_directory, phrases.DATABASE_FILENAME):
        return "none saved"
    with _append_hint(_RESTORE_HINT):
        verify_database(data_directory.ensure_path(phrases.DATABASE_FILENAME), phrases.MIGRATIONS)
    return "valid"


def _read_store_revision(data_directory: DataDirectory) -> str | None:
    """Return the note store revision of `data_directory`, or None if it is empty, missing or unreadable.

    `_check_note_store` reports an unreadable store.
    """
    with suppress(YibiError):
        if find_existing_files(data_directory, store.DATABASE_FILENAME):
            with store.open_note_store(data_directory) as note_store:
                return note_store.revision
    return None


def _read_index_revision(data_directory: DataDirectory) -> str | None:
    """Return the note store revision that the indexes of `data_directory` were built from, or None if unknown."""
    with suppress(OSError, ValueError):
        return IndexManifest.load(get_active_index_directory(data_directory)).revision
    return None
