"""The admin page's translations must keep up with the server's messages."""

import ast
import re

from tests.support.repository import REPOSITORY_ROOT

PACKAGE_DIRECTORY = REPOSITORY_ROOT / "server/yibi"


def test_every_translated_import_message_exists_in_the_server():
    source_paths = [*PACKAGE_DIRECTORY.glob("importers/**/*.py"), *PACKAGE_DIRECTORY.glob("core/*.py")]
    nodes = [node for path in source_paths for node in ast.walk(ast.parse(path.read_bytes()))]
    server_text = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    catalog = (PACKAGE_DIRECTORY / "web/admin/static/import-messages.js").read_text(encoding="utf-8")
    templates = [template for _, template in re.findall(r"""^  (["'])(.+?)\1:""", catalog, re.MULTILINE)]
    assert len(templates) > 50
    fragments = {fragment.strip() for template in templates for fragment in re.split(r"\{\}|[.,:]", template)}
    assert {fragment for fragment in fragments if fragment not in server_text} == set()
