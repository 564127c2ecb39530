"""Generate a library of any size from a few source notes, with new clauses appearing as it grows.

    python -m benchmarks.synthetic_corpus COUNT OUT.jsonl [NOTES...]

Each note joins the start of one source note to the end of another of the same section. A Pitman-Yor process then picks
an earlier variant of each clause, or makes a new one by swapping a word for another with the same part of speech.
"""

import json
import random
import re
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.importers import read_notes
from yibi.notes.ingest import split_note_sections
from yibi.text.segmentation import split_clauses, tag_parts_of_speech

EXAMPLE_PATHS = sorted((RESOURCES_DIRECTORY / "notes").glob("*.jsonl"))
DEPARTMENT_COUNT = 30
MAX_NOTES_PER_PATIENT = 5
# A clause used n times, in k variants, gets a new one with probability (STRENGTH + DISCOUNT k) / (STRENGTH + n).
STRENGTH, DISCOUNT = 0.5, 0.8
_is_chinese = re.compile("[\u4e00-\u9fff]+").fullmatch


class CorpusGenerator:
    def __init__(self, source_paths):
        self._rng = random.Random(0)
        self._notes, self._notes_by_section, self._words_by_tag = [], defaultdict(list), defaultdict(list)
        self._occurrences, self._variant_counts = {}, defaultdict(lambda: 1)
        for note in split_note_sections(read_notes(source_paths)):
            clauses = [note.text[start:end] for start, end in split_clauses(note.text)]
            self._notes.append((note.section, clauses))
            self._notes_by_section[note.section].append(clauses)
            for word, tag in tag_parts_of_speech(note.text):
                if _is_chinese(word):
                    self._words_by_tag[tag].append(word)

    def generate_notes(self):
        """Yield an infinite, deterministic sequence of notes."""
        for patient_index in range(sys.maxsize):
            department = f"第{self._rng.randrange(DEPARTMENT_COUNT) + 1}病区"
            for _ in range(self._rng.randint(1, MAX_NOTES_PER_PATIENT)):
                section, first_clauses = self._rng.choice(self._notes)
                second_clauses, split_ratio = self._rng.choice(self._notes_by_section[section]), self._rng.random()
                clauses = (
                    first_clauses[: 1 + int(split_ratio * len(first_clauses))]
                    + second_clauses[1 + int(split_ratio * len(second_clauses)) :]
                )
                text = re.sub(
                    r"(?<=\d)\d", lambda _: str(self._rng.randrange(10)), "".join(map(self._sample_variant, clauses))
                )
                yield {"patient_id": f"G{patient_index}", "section": section, "department": department, "text": text}

    def _sample_variant(self, clause):
        occurrences = self._occurrences.setdefault(clause, [clause])
        variant = self._rng.choice(occurrences)
        if self._rng.random() < (STRENGTH + DISCOUNT * self._variant_counts[clause]) / (STRENGTH + len(occurrences)):
            words = tag_parts_of_speech(variant)
            if swappable_indices := [index for index, (word, tag) in enumerate(words) if _is_chinese(word)]:
                index = self._rng.choice(swappable_indices)
                words[index] = self._rng.choice(self._words_by_tag[words[index][1]] or self._words_by_tag["n"]), ""
            variant = "".join(word for word, _ in words)
            self._variant_counts[clause] += 1
        occurrences.append(variant)
        return variant


def write_corpus(source_paths, note_count, path):
    """Write `note_count` notes generated from `source_paths` to `path`, as JSON Lines."""
    notes = islice(CorpusGenerator(source_paths).generate_notes(), note_count)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(note, ensure_ascii=False) + "\n" for note in notes)


if __name__ == "__main__":
    write_corpus(list(map(Path, sys.argv[3:])) or EXAMPLE_PATHS, int(sys.argv[1]), Path(sys.argv[2]))
