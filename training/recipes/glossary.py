"""Generate the terms of the `glossary` feature from the mentions in training/corpus, terms.toml and glossary/.

python training/recipes/glossary.py
"""

import json
from pathlib import Path

from yibi_training.data.documents import collect_labels
from yibi_training.data.formats.reader import read_documents
from yibi_training.entities.dataset import build_examples
from yibi_training.entities.vocabulary import GLOSSARY_PATH, build_dictionary, read_terms

RECIPES_DIRECTORY = Path(__file__).parent


def main() -> None:
    """Write the terms of two or more characters to `GLOSSARY_PATH`, grouped by label."""
    documents = read_documents([RECIPES_DIRECTORY.parent / "corpus"])
    labels = sorted(collect_labels(documents))
    examples_by_document = [list(build_examples(document, labels)) for document in documents]
    terms_by_label = read_terms(RECIPES_DIRECTORY / "terms.toml")
    for path in sorted(RECIPES_DIRECTORY.glob("glossary/*.toml")):
        for label, terms in read_terms(path).items():
            terms_by_label[label] += terms
    dictionary = build_dictionary(examples_by_document, labels, terms_by_label, min_document_count=1)
    glossary = {label: [term for term in terms if len(term) > 1] for label, terms in dictionary.items()}
    GLOSSARY_PATH.write_text(json.dumps(glossary, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
