"""`yibi extract`: print the entities, assertions and relations in notes."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from yibi.cli._options import EncodingOption, IdColumnOption, ModelOption, TextColumnsOption, read_input_notes
from yibi.core.data_directory import DataDirectory

app = typer.Typer()

_OUTPUT_NOTE_FIELDS = "text", "source", "patient_id", "section", "note_type", "department"


@app.command("extract")
def extract_notes(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Notes, as for `yibi import`.", exists=True)],
    graph_directory: Annotated[
        Path | None,
        typer.Option("--graph", metavar="DIR", help="Write relation counts to DIR as GraphML and Neo4j CSV."),
    ] = None,
    min_count: Annotated[
        int, typer.Option(metavar="N", min=1, help="Omit relations that occur fewer than N times from the graph.")
    ] = 1,
    model: ModelOption = None,
    text_column: TextColumnsOption = None,
    id_column: IdColumnOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Print each note's entities, assertions and relations.

    The output is UTF-8 JSON Lines. It includes the text of the notes, which is not de-identified.
    """
    from yibi.extraction.knowledge_graph import KnowledgeGraph
    from yibi.extraction.pipeline import Extractor

    extractor, graph = Extractor.load_or_active(model, DataDirectory.from_environment()), KnowledgeGraph()
    if graph_directory:
        graph_directory.mkdir(parents=True, exist_ok=True)  # Fail on an invalid path before the extraction runs.
    for note in read_input_notes(paths, text_column, id_column, encoding):
        extraction = extractor.extract(note.text)
        record = {name: value for name in _OUTPUT_NOTE_FIELDS if (value := getattr(note, name)) is not None}
        record["entities"] = [
            {**asdict(entity), "text": note.text[entity.start : entity.end]} for entity in extraction.entities
        ]
        record["relations"] = [asdict(relation) for relation in extraction.relations]
        print(json.dumps(record, ensure_ascii=False))
        if graph_directory:
            graph.add_extraction(note.text, extraction)
    if graph_directory:
        graph.write_files(graph_directory, min_count)
