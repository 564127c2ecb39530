"""Train the default relation model on the labelled notes and on sentences generated from sentences.toml.

python training/recipes/relations.py OUT [--dev NOTES]
"""

import argparse
import random
import re
import tomllib
from collections import defaultdict
from itertools import product
from pathlib import Path

from yibi.extraction.annotations import Relation
from yibi_training.data.documents import Document, Mention
from yibi_training.data.formats.inline_markup import ENTITY_TYPES_BY_CODE
from yibi_training.data.formats.reader import read_documents
from yibi_training.data.splits import split_train_dev
from yibi_training.relations.train import train_relations

RECIPES_DIRECTORY = Path(__file__).parent
GRAMMAR = tomllib.loads((RECIPES_DIRECTORY / "sentences.toml").read_text(encoding="utf-8"))
LABELS_BY_CODE = ENTITY_TYPES_BY_CODE | {"g": "symptom", "e": "test", "v": "test"}
EXAMINATION_NAMES = ["查体", "查体", "体格检查", "入院查体", "专科查体", "体检", "PE", "神经系统查体", "专科检查"]
VITAL_SIGN_NAMES = ["T", "P", "R", "BP", "体温", "脉搏", "血压", "心率", "肌力", "肠鸣音"]
LIST_SEPARATORS = ["、"] * 12 + ["，", "，", "及", "及", "", "和"]
LIST_LENGTHS = [1, 1, 1, 2, 2, 3, 4]
SOURCES = ["Model-written, model-labelled notes (training/corpus) and sentence patterns (training/recipes)"]


def collect_mention_texts(documents: list[Document]) -> dict[str, list[str]]:
    """Return the mention texts of `documents` by the grammar's type code. A symptom revealed by a test is a sign."""
    codes_by_label = {label: code for code, label in ENTITY_TYPES_BY_CODE.items()}
    texts_by_code = defaultdict(list, e=EXAMINATION_NAMES, v=VITAL_SIGN_NAMES)
    for document in documents:
        test_result_indexes = {relation.tail for relation in document.relations if relation.type == "TeRS"}
        for index, mention in enumerate(document.mentions):
            is_sign = mention.label == "symptom" and index in test_result_indexes
            mention_text = document.get_mention_text(mention)
            if mention_text not in EXAMINATION_NAMES + VITAL_SIGN_NAMES:
                texts_by_code["g" if is_sign else codes_by_label[mention.label]].append(mention_text)
    return texts_by_code


def generate_document(texts_by_code: dict[str, list[str]], rng: random.Random) -> Document:
    """Expand `GRAMMAR` with `rng` into one labeled sentence, whose mentions are sampled from `texts_by_code`."""
    template, expansion_count = "{sentence}", 1
    while expansion_count:
        template, rule_count = re.subn(r"\{(\w+)\}", lambda match: rng.choice(GRAMMAR[match[1]]), template)
        template, choice_count = re.subn(r"\[([^\[\]]*)\]", lambda match: rng.choice(match[1].split("|")), template)
        expansion_count = rule_count + choice_count
    text, mentions, indexes_by_role = "", list[Mention](), defaultdict(list)
    for code, list_marker, role, literal in re.findall(r"<(\w)(\+?):(\w)>|@\S+ |(.)", template):
        text += literal
        for item_index in range(rng.choice(LIST_LENGTHS) if list_marker else len(code)):
            text += rng.choice(LIST_SEPARATORS) if item_index else ""
            start, text = len(text), text + rng.choice(texts_by_code[code])
            indexes_by_role[role].append(len(mentions))
            mentions.append(Mention(start, len(text), LABELS_BY_CODE[code]))
    types_by_pair = {
        index_pair: relation_type
        for relation_type, head_role, tail_role in re.findall(r"@(\w+):(\w)>(\w)", template)
        for index_pair in product(indexes_by_role[head_role], indexes_by_role[tail_role])
    }
    relations = [Relation(*index_pair, relation_type) for index_pair, relation_type in types_by_pair.items()]
    return Document("generated", text, mentions, relations)


def main() -> None:
    """Train the model with the command-line arguments, and print its dev F1."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--dev", type=Path, nargs="*", default=[], help="More notes for selecting the best epoch.")
    parser.add_argument("--sentences", type=int, default=2000, help="The number of sentences to generate.")
    parser.add_argument("--epochs", type=int, default=16)
    arguments = parser.parse_args()
    train_documents, dev_documents = split_train_dev(read_documents([RECIPES_DIRECTORY.parent / "corpus"]), seed=0)
    texts_by_code, rng = collect_mention_texts(train_documents), random.Random(0)
    train_documents += [generate_document(texts_by_code, rng) for _ in range(arguments.sentences)]
    dev_documents += read_documents(arguments.dev)
    scores = train_relations(
        train_documents, dev_documents, arguments.output_directory, sources=SOURCES, epochs=arguments.epochs
    )
    print(f"Dev F1 {scores.total.f1:.1f}")


if __name__ == "__main__":
    main()
