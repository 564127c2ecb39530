"""Tests for counting and exporting the knowledge graph."""

import csv

import networkx

from yibi.extraction.annotations import Entity, Extraction, Relation
from yibi.extraction.knowledge_graph import KnowledgeGraph


def export_graph(output_directory, *findings, min_count=1):
    """Write a graph of `findings` to `output_directory`, and return the GraphML graph, node rows and edge rows."""
    graph = KnowledgeGraph()
    for test_name, result_text, assertion in findings:
        text = test_name + result_text
        entities = [
            Entity(0, len(test_name), "test", "检查"),
            Entity(len(test_name), len(text), "test_result", "结果", assertion),
        ]
        graph.add_extraction(text, Extraction(entities, [Relation(0, 1, "TeRS")]))
    graph.write_files(output_directory, min_count)
    tables = [
        (output_directory / name).read_text(encoding="utf-8").splitlines()
        for name in ("nodes.csv", "relationships.csv")
    ]
    return networkx.read_graphml(output_directory / "graph.graphml"), *(list(csv.reader(lines)) for lines in tables)


def test_graph_merges_width_and_case_variants_and_counts_negations(tmp_path):
    findings = ("CT", "出血", "present"), ("ｃｔ", "出血", "absent"), ("CT", "钙化", "present")
    graph, nodes, edges = export_graph(tmp_path, *findings, min_count=2)
    assert nodes == [["id:ID", "name", ":LABEL"], ["n0", "CT", "test"], ["n1", "出血", "test_result"]]
    assert edges == [[":START_ID", ":END_ID", ":TYPE", "count:int", "negated:int"], ["n0", "n1", "TeRS", "2", "1"]]
    assert graph.nodes["n1"] == {"name": "出血", "type": "test_result"}
    assert graph.edges["n0", "n1"].items() >= {"type": "TeRS", "count": 2, "negated": 1}.items()


def test_graph_escapes_formulas_markup_and_control_characters(tmp_path):
    graph, nodes, _ = export_graph(tmp_path, ("＝1+1", '<b>"a,\n\x01b"', "present"))
    assert [name for _, name, _ in nodes[1:]] == ["'=1+1", '<b>"a, b"']
    assert [node["name"] for node in graph.nodes.values()] == ["=1+1", '<b>"a, b"']
