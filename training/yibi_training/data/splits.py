"""The default split into training and dev sets. The dev set selects the best epoch."""

import random

from yibi.core.errors import YibiError
from yibi_training.data.documents import Document

DEV_FRACTION = 0.1


def split_train_dev(documents: list[Document], seed: int) -> tuple[list[Document], list[Document]]:
    """Randomly split `documents` into `(train, dev)` using `seed`.

    Documents from the same source remain in the same set, unless there is only one source.
    """
    group_keys = [document.group or document.text for document in documents]
    if len(set(group_keys)) < 2:
        group_keys = [document.text for document in documents]
    unique_keys = list(dict.fromkeys(group_keys))
    if len(unique_keys) < 2:
        raise YibiError(
            f"Training needs at least two labelled notes, for the training and dev sets; got {len(unique_keys)}."
        )
    dev_keys = set(random.Random(seed).sample(unique_keys, max(1, round(DEV_FRACTION * len(unique_keys)))))
    keyed_documents = list(zip(group_keys, documents, strict=True))
    return [document for key, document in keyed_documents if key not in dev_keys], [
        document for key, document in keyed_documents if key in dev_keys
    ]
