"""Bundle traversal and reference parsing."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from yibi.core.errors import YibiError
from yibi.fhir.models import Bundle, JsonObject

_RELATIVE_URL_PATTERN = re.compile(r"(?:^|/)([A-Z][A-Za-z]+/[^/]+)(?:/_history/[^/]+)?$")


class LocatedResource(NamedTuple):
    """An unparsed resource, with its `fullUrl` and its 1-based entry number in each enclosing Bundle."""

    json_object: JsonObject
    full_url: str = ""
    entry_numbers: tuple[int, ...] = ()


def walk_resources(
    root: JsonObject, parse_bundle: Callable[[JsonObject], Bundle], max_depth: int | None = None
) -> Iterator[LocatedResource]:
    """Yield `root` and every resource nested in it through Bundles, in document order.

    `parse_bundle` determines whether a malformed Bundle is an error. Raises `YibiError` if Bundles are nested more
    than `max_depth` levels deep.
    """
    stack = [LocatedResource(root)]
    while stack:
        yield (resource := stack.pop())
        if resource.json_object.get("resourceType") == "Bundle":
            if len(resource.entry_numbers) == max_depth:
                raise YibiError(f"FHIR Bundles are nested more than {max_depth} levels deep.")
            children = [
                LocatedResource(entry.resource, entry.full_url, (*resource.entry_numbers, entry_number))
                for entry_number, entry in enumerate(parse_bundle(resource.json_object).entry, 1)
            ]
            stack += reversed(children)


def to_relative_url(reference: str) -> str:
    """Return the `Type/id` part of `reference`, or `reference` itself if it has none.

    For example, https://host/fhir/Patient/1/_history/2 becomes Patient/1.
    """
    match = _RELATIVE_URL_PATTERN.search(reference)
    return match[1] if match else reference
