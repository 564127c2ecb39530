"""A knowledge graph of relation counts across notes, with export to GraphML and Neo4j CSV."""

import csv
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from yibi.extraction.annotations import Extraction
from yibi.text.normalization import normalize_width_and_case, to_halfwidth

_Node = tuple[str, str]  # the entity type and the width- and case-normalized name
_Edge = tuple[_Node, str, _Node]


class KnowledgeGraph:
    """A directed multigraph whose nodes are entities and whose edges are counted relations."""

    def __init__(self) -> None:
        self._display_names: dict[_Node, str] = {}
        self._edge_counts: Counter[_Edge] = Counter()
        self._negated_counts: Counter[_Edge] = Counter()

    def add_extraction(self, text: str, extraction: Extraction) -> None:
        """Count each relation in `extraction`, whose offsets refer to `text`."""
        for relation in extraction.relations:
            endpoints = extraction.entities[relation.head], extraction.entities[relation.tail]
            head, tail = (self._register_node(entity.type, text[entity.start : entity.end]) for entity in endpoints)
            self._edge_counts[head, relation.type, tail] += 1
            # CT未见出血 also links CT to 出血, so consumers of the graph need the negated count.
            self._negated_counts[head, relation.type, tail] += any(entity.assertion == "absent" for entity in endpoints)

    def write_files(self, output_directory: Path, min_count: int = 1) -> None:
        """Write the edges that occur at least `min_count` times to `output_directory`.

        The files are graph.graphml, and nodes.csv and relationships.csv for Neo4j.
        """
        import networkx  # slow to import, and most runs write no graph

        edges = [(edge, count) for edge, count in self._edge_counts.most_common() if count >= min_count]
        nodes = dict.fromkeys(node for (head, _, tail), _ in edges for node in (head, tail))
        node_ids = {node: f"n{index}" for index, node in enumerate(nodes)}
        node_rows = [(node_id, self._display_names[node], node[0]) for node, node_id in node_ids.items()]
        edge_rows = [
            (node_ids[edge[0]], node_ids[edge[2]], edge[1], count, self._negated_counts[edge]) for edge, count in edges
        ]
        graph = networkx.MultiDiGraph()
        graph.add_nodes_from((node_id, {"name": name, "type": type_name}) for node_id, name, type_name in node_rows)
        for index, (head, tail, type_name, count, negated_count) in enumerate(edge_rows):
            graph.add_edge(head, tail, f"e{index}", type=type_name, count=count, negated=negated_count)
        output_directory.mkdir(parents=True, exist_ok=True)
        networkx.write_graphml(graph, output_directory / "graph.graphml")
        _write_csv(output_directory / "nodes.csv", ["id:ID", "name", ":LABEL"], node_rows)
        _write_csv(
            output_directory / "relationships.csv",
            [":START_ID", ":END_ID", ":TYPE", "count:int", "negated:int"],
            edge_rows,
        )

    def _register_node(self, entity_type: str, mention_text: str) -> _Node:
        """Return the node for `mention_text` of `entity_type`, recording its first spelling as the display name."""
        # XML cannot contain control characters, and Neo4j's importer rejects multiline fields.
        name = "".join(filter(str.isprintable, " ".join(to_halfwidth(mention_text).split())))
        node = entity_type, normalize_width_and_case(name)
        self._display_names.setdefault(node, name)
        return node


def _write_csv(path: Path, header: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Write `header` and `rows` to `path` as UTF-8 CSV."""
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *(map(_escape_formula, row) for row in rows)])


def _escape_formula(cell: object) -> object:
    """Prefix `cell` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell
