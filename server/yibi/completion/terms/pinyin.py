"""Pinyin search keys for terms."""

from functools import lru_cache

from pydantic import BaseModel
from pypinyin import lazy_pinyin

from yibi.text.segmentation import segment_words

_MAX_PRONUNCIATION_COUNT = 4


class PinyinRules(BaseModel):
    """The schema of readings.toml: medical pronunciations of words that contain polyphonic characters."""

    readings: dict[str, list[str]]  # word -> pronunciations, each as space-separated syllables

    def get_spellings(self, term: str) -> set[str]:
        """Return the full pinyin and the initials of each pronunciation of `term`."""
        pronunciations = [[syllable for word in segment_words(term) for syllable in _get_default_syllables(word)]]
        for word, overrides in self.readings.items():
            if word in term:
                pronunciations = [
                    _replace_syllables(term, syllables, word, override.split())
                    for syllables in pronunciations
                    for override in overrides
                ][:_MAX_PRONUNCIATION_COUNT]
        return {
            "".join(syllable[:length] for syllable in syllables if syllable.isalnum())
            for syllables in pronunciations
            for length in (1, None)
        }


@lru_cache(maxsize=100_000)
def _get_default_syllables(word: str) -> list[str]:
    """Return pypinyin's syllable for each character of `word`."""
    # `errors=list` returns one element per non-Chinese character.
    return lazy_pinyin(word.lower(), errors=list)


def _replace_syllables(term: str, term_syllables: list[str], word: str, word_syllables: list[str]) -> list[str]:
    """Return a copy of `term_syllables` with `word_syllables` at every occurrence of `word` in `term`."""
    syllables = list(term_syllables)
    for start in range(len(term)):
        if term.startswith(word, start):
            syllables[start : start + len(word)] = word_syllables
    return syllables
