"""Synthetic labeled documents with a custom label set, in which one cue word determines the relation."""

import random

from yibi.extraction.annotations import Relation
from yibi_training.data.documents import Document, Mention


def generate_documents(document_count, seed):
    """Return `document_count` documents sampled with `seed`, each with two mentions and at most one relation."""
    rng, documents = random.Random(seed), []
    for index in range(document_count):
        cue_word, relations = rng.choice(
            [("换成", [Relation(1, 0, "替代")]), ("替下", [Relation(0, 1, "替代")]), ("以及", [])]
        )
        first_drug, second_drug = ("".join(rng.sample("甲乙丙丁戊己庚辛", 2)) for _ in range(2))
        text = f"{first_drug}{cue_word}{second_drug}。" + "无事。" * rng.randrange(2)
        documents.append(Document(str(index), text, [Mention(0, 2, "药"), Mention(4, 6, "药")], relations))
    return documents


TRAIN_DOCUMENTS = generate_documents(600, seed=0)
DEV_DOCUMENTS = generate_documents(30, seed=1)
TEST_DOCUMENTS = generate_documents(60, seed=2)
