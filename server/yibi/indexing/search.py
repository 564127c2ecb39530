"""Searches the indexes for wording that can be suggested."""

import re
from itertools import islice

from yibi.completion.ngram.encoding import DATE_TOKEN, LATERALITY_TOKEN, VALUE_TOKEN
from yibi.completion.terms.index import MatchMode
from yibi.indexing.index_set import IndexSet
from yibi.text.slots import format_slot

_MAX_RESULT_COUNT = 5
_MAX_EXAMINED_MATCH_COUNT = 10_000
_SLOT_TOKEN_PATTERN = re.compile(f"[{VALUE_TOKEN}{DATE_TOKEN}{LATERALITY_TOKEN}]")


def find_suggestible_texts(index_set: IndexSet, phrase: str, pattern: re.Pattern[str]) -> list[str]:
    """Return a few distinct matches of `pattern` in the shareable corpus, and in the terms that contain `phrase`."""
    index = index_set.continuation_index
    corpus = index.tokens.tobytes().decode("utf-16-le")
    offsets_by_tokens = {
        match[0]: match.start() for match in islice(pattern.finditer(corpus), _MAX_EXAMINED_MATCH_COUNT)
    }

    def decode_tokens(tokens: str, offset: int) -> str:
        labels = iter(index.get_slot_labels(offset, len(tokens)))
        return _SLOT_TOKEN_PATTERN.sub(lambda _: format_slot(next(labels)), tokens)

    texts = [
        decode_tokens(tokens, offset) for tokens, offset in offsets_by_tokens.items() if index.is_shareable(tokens)
    ]
    for mode in MatchMode.PREFIX, MatchMode.INFIX:
        terms = index_set.term_index.search_terms(mode, phrase, _MAX_RESULT_COUNT)
        texts += [term for term, _ in terms if pattern.search(term)]
    return list(dict.fromkeys(texts))[:_MAX_RESULT_COUNT]
