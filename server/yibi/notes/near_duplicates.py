"""Detection of records that are probably one person's, because a readmission repeats the earlier history."""

import re
from array import array
from collections.abc import Collection, Iterable

import numpy as np
from scipy.sparse import csr_array
from xxhash import xxh3_64_intdigest

from yibi.notes.linking import DisjointSets
from yibi.text.slots import SLOT_PATTERN

_CLAUSE_PATTERN = re.compile(r"\w{4,}")
# Wording in more records than this is a template. The limit also makes the number of compared pairs linear.
_MAX_ADMISSION_COUNT = 30
_MIN_SHARED_FRACTION = 0.5  # of the rare wording of the shorter record
_SOURCES_PER_BLOCK = 2000


def link_near_duplicates(
    texts: Iterable[tuple[int, str]], source_count: int, identified_sources: Collection[int]
) -> DisjointSets:
    """Group the sources below `source_count` whose records share most of their rare clauses.

    `texts` has the source and masked text of each note. No group has more than one of `identified_sources`.
    """
    weights, indicators = _build_clause_matrices(texts, source_count)
    total_weights, sources_by_clause = weights.sum(axis=1), indicators.T.tocsr()
    unidentified_sources = np.setdiff1d(np.arange(source_count), list(identified_sources))
    pairs: list[tuple[float, int, int]] = []
    for start in range(0, len(unidentified_sources), _SOURCES_PER_BLOCK):
        block = unidentified_sources[start : start + _SOURCES_PER_BLOCK]
        shared_weights = (weights[block] @ sources_by_clause).tocoo()
        first, second = block[shared_weights.row], shared_weights.col
        fractions = shared_weights.data / np.minimum(total_weights[first], total_weights[second])
        is_match = (fractions >= _MIN_SHARED_FRACTION) & (first != second)
        pairs += zip(*(values[is_match].tolist() for values in (-shared_weights.data, first, second)), strict=True)
    groups, identified_roots = DisjointSets(source_count), set(identified_sources)
    for _, *sources in sorted(pairs):  # The pairs that share the most wording come first.
        roots = {groups.find_root(source) for source in sources}
        if len(roots & identified_roots) < 2 and sum(map(groups.get_size, roots)) <= _MAX_ADMISSION_COUNT:
            groups.merge_sets(roots)
            if roots & identified_roots:
                identified_roots.add(groups.find_root(sources[0]))
    return groups


def _build_clause_matrices(texts: Iterable[tuple[int, str]], source_count: int) -> tuple[csr_array, csr_array]:
    """Return two [source, clause] matrices of the rare clauses in `texts`: of their lengths, and of ones."""
    sources, hashes, lengths = array("i"), array("Q"), array("f")
    for source, text in texts:
        clauses = _CLAUSE_PATTERN.findall(SLOT_PATTERN.sub("", text))
        sources.extend([source] * len(clauses))
        hashes.extend(xxh3_64_intdigest(clause.encode()) for clause in clauses)
        lengths.extend(map(len, clauses))
    _, first_indexes, clause_ids = np.unique(np.asarray(hashes), return_index=True, return_inverse=True)
    shape = source_count, len(first_indexes)
    indicators = csr_array((np.ones(len(clause_ids), np.float32), (np.asarray(sources), clause_ids)), shape).sign()
    rare_clauses = np.flatnonzero(indicators.sum(axis=0) <= _MAX_ADMISSION_COUNT)
    indicators = indicators[:, rare_clauses]
    return (indicators * np.asarray(lengths)[first_indexes[rare_clauses]]).tocsr(), indicators
