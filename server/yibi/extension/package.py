"""Configure the extension for a site's EHR and server, and write it to a directory or a zip file."""

import io
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path

from yibi.core.errors import YibiError
from yibi.core.urls import ParsedUrl
from yibi.extension import BUILD_DIRECTORY
from yibi.extension.manifest import Browser, build_manifest

type ExtensionFiles = dict[str, bytes]  # content by relative path


def build_extension_files(
    site_urls: Sequence[str], server_url: str, token: str | None, browser: Browser = Browser.CHROME
) -> ExtensionFiles:
    """Return the files of an extension for `browser` that runs on the origins of `site_urls` and calls `server_url`.

    Each of `site_urls` may be any page of its site. If `token` is None, a policy or the options page must supply one.
    """
    source_directory = BUILD_DIRECTORY / "extension"
    if not source_directory.is_dir():
        raise YibiError(
            "The extension is not built. Run `npm ci && npm run build` in the extension directory.",
            "extension_not_built",
        )
    if not site_urls:
        raise YibiError("Specify at least one EHR site, such as https://ehr.hospital.cn.", "site_missing")
    sites, server = [ParsedUrl.parse(url) for url in site_urls], ParsedUrl.parse(server_url)
    config = {"sites": [site.origin for site in sites], "server": server.origin + server.path, "token": token or ""}

    source_paths = filter(Path.is_file, source_directory.rglob("*"))
    files = {path.relative_to(source_directory).as_posix(): path.read_bytes() for path in source_paths}
    for name, content in ("manifest.json", build_manifest(sites, server, browser)), ("config.json", config):
        files[name] = json.dumps(content, ensure_ascii=False, indent=2).encode()
    return files


def write_extension_directory(files: ExtensionFiles, output_directory: Path) -> None:
    """Write `files` to `output_directory`, which must be new, empty or an existing Yibi extension.

    Updating in place preserves the extension id, which Chrome derives from the path.
    """
    is_yibi_extension = all((output_directory / name).exists() for name in ("policy-schema.json", "bridge.js"))
    if output_directory.exists() and any(output_directory.iterdir()) and not is_yibi_extension:
        raise YibiError(f"{output_directory} contains other files. Pass a new or empty directory as --out.")
    output_directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # config.json contains the token
    for name, content in files.items():
        (output_directory / name).parent.mkdir(exist_ok=True)
        (output_directory / name).write_bytes(content)


def create_zip(files: ExtensionFiles) -> bytes:
    """Return a zip archive of `files`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in sorted(files.items()):
            archive.writestr(name, content)
    return buffer.getvalue()
