"""Generate the extension's manifest.json, which lists a site's origins and so cannot be a static file."""

from enum import StrEnum
from typing import Any

from yibi import __version__
from yibi.core.urls import ParsedUrl

FIREFOX_ID = "yibi@extension"
# Mozilla signs an extension only if it declares the data that leaves the browser, even for the site's own server.
_TRANSMITTED_DATA_TYPES = ["healthInfo", "personallyIdentifyingInfo", "websiteContent"]


class Browser(StrEnum):
    CHROME = "chrome"
    FIREFOX = "firefox"


def build_manifest(sites: list[ParsedUrl], server: ParsedUrl, browser: Browser) -> dict[str, Any]:
    """Return a manifest for `browser` that injects the content script into `sites` and grants access to `server`."""

    def format_match_pattern(url: ParsedUrl) -> str:
        # A pattern without a port matches every port. Firefox does not support ports in patterns, so the background
        # worker also checks the origin.
        port_suffix = f":{url.port}" if browser is Browser.CHROME else ""
        return f"{url.scheme}://{url.host}{port_suffix}/*"

    match_patterns = list(dict.fromkeys(map(format_match_pattern, sites)))
    icons = {size: f"icons/{size}.png" for size in ("32", "128")}
    common_fields = {
        "manifest_version": 3,
        "name": "医笔 Yibi",
        "description": "病历书写助手。A writing assistant for Chinese clinical notes.",
        "version": __version__,
        "icons": icons,
        "action": {"default_popup": "popup.html", "default_icon": icons},
        "options_ui": {"page": "options.html", "open_in_tab": True},
        "permissions": ["storage"],
        "host_permissions": [format_match_pattern(server)],
        "content_scripts": [
            {
                "matches": match_patterns,
                "js": ["content.js"],
                "run_at": "document_start",
                "all_frames": True,
                "match_about_blank": True,
            }
        ],
        "web_accessible_resources": [{"resources": ["bridge.js"], "matches": match_patterns}],
        # Firefox's default policy would also upgrade HTTP requests to the server to HTTPS.
        "content_security_policy": {"extension_pages": "script-src 'self'; object-src 'none'"},
    }
    if browser is Browser.FIREFOX:
        gecko_settings = {
            "id": FIREFOX_ID,
            "strict_min_version": "128.0",
            "data_collection_permissions": {"required": _TRANSMITTED_DATA_TYPES},
        }
        return common_fields | {
            "background": {"scripts": ["worker.js"]},
            "browser_specific_settings": {"gecko": gecko_settings},
        }
    return common_fields | {
        "background": {"service_worker": "worker.js"},
        "minimum_chrome_version": "109",
        "storage": {"managed_schema": "policy-schema.json"},
    }
