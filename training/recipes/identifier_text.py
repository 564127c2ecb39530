"""Generate labelled sentences with invented people, places and organizations, from the rules in identifier_grammar/.

A rule is a whitespace-separated list of equally likely alternatives. In an alternative, `{rule}` expands another
rule, `{a|b|}` selects one option, `_` is a space, and `[N:text]` is a mention with a code from `LABEL_BY_CODE`.
"""

import json
import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from yibi.core.data_directory import RESOURCES_DIRECTORY
from yibi.deidentification.locations import find_locations
from yibi.deidentification.person_names import find_person_names
from yibi.text.normalization import normalize_width_and_case
from yibi.text.segmentation import split_sentences, tag_parts_of_speech
from yibi.text.slots import replace_with_slots
from yibi.text.value_spans import find_value_spans
from yibi_training.data.documents import Document, Mention
from yibi_training.data.formats.reader import read_documents
from yibi_training.entities.vocabulary import GLOSSARY_PATH

RECIPES_DIRECTORY = Path(__file__).parent
LABEL_BY_CODE = {"N": "姓名", "L": "地址", "H": "医院", "O": "单位"}
SENTENCE_WEIGHTS = {"{sentence_with_identifier}": 10, "{sentence_without_identifier}": 10, "{sentence}": 1}
TYPO_PROBABILITY = 0.3  # Per sentence without an identifier: real notes have input method and OCR errors.
SLOT_PROBABILITY = 0.1  # Per sentence without an identifier: stored notes are masked again after an upgrade.

_EXPRESSION_PATTERN = re.compile(r"\{([^{}]*)\}")
_MENTION_PATTERN = re.compile(r"\[([NLHO]):([^\]]+)\]")
_SYNTAX_PATTERN = re.compile(r"[{}|\[\]_\n]")

type Grammar = dict[str, list[str]]


def parse_markup(markup: str) -> Document:
    """Return the text of `markup`, with a mention for each `[CODE:text]`."""
    text, mentions, previous_end = "", [], 0
    for match in _MENTION_PATTERN.finditer(markup):
        text += markup[previous_end : match.start()]
        mentions.append(Mention(len(text), len(text) + len(match[2]), LABEL_BY_CODE[match[1]]))
        text, previous_end = text + match[2], match.end()
    return Document("", text + markup[previous_end:], mentions)


def load_grammar() -> Grammar:
    """Return the written rules, plus rules for characters, glossary terms and the text of the model-written notes."""
    grammar: Grammar = {
        rule: alternatives.split()
        for path in sorted(RECIPES_DIRECTORY.glob("identifier_grammar/*.toml"))
        for rule, alternatives in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }
    for label, terms in json.loads(GLOSSARY_PATH.read_text(encoding="utf-8")).items():
        grammar[label] = [_SYNTAX_PATTERN.sub("", term) for term in terms]
    sentences = sorted(set(_read_sentences()))
    clauses = sorted({clause for sentence in sentences for clause in re.split("[，。；]", sentence) if len(clause) > 1})
    common_characters = _decode_gb2312_rows(range(0xB0, 0xD7))
    note_words = sorted({pair for clause in clauses for pair in tag_parts_of_speech(clause) if pair[0].isalpha()})
    dictionary_words = _sample_dictionary_words(common_characters)
    surnames = {*grammar["common_surname"], *grammar["ambiguous_surname"], *grammar["other_surname"]}
    return grammar | {
        "note_word": [word for word, _ in note_words],
        "note_character": [character for word, _ in note_words if not word.isascii() for character in word],
        "verb": [word for word, pos_tag in note_words if pos_tag == "v" and len(word) == 2],
        "noun": [word for word, pos_tag in note_words if pos_tag == "n" and len(word) > 1],
        "dictionary_word": dictionary_words,
        "surname_word": [word for word in dictionary_words if word[0] in surnames],
        "d": list("123456789"),
        "hanzi": common_characters,
        "rare_hanzi": _decode_gb2312_rows(range(0xD8, 0xF8)),
        "sentence": sentences,
        "clause": clauses,
        "predicate": [clause[2:] for clause in clauses if clause.startswith(("患者", "患儿")) and len(clause) > 3],
    }


def generate_documents(grammar: Grammar, document_count: int, seed: int) -> Iterator[Document]:
    """Yield `document_count` labelled sentences from `grammar`. The same `seed` gives the same sentences."""
    rng = random.Random(seed)
    for template in rng.choices(list(SENTENCE_WEIGHTS), list(SENTENCE_WEIGHTS.values()), k=document_count):
        document = parse_markup(_expand_template(template, grammar, rng))
        yield document if document.mentions else Document("", _add_noise(document.text, grammar, rng))


def _expand_template(template: str, grammar: Grammar, rng: random.Random) -> str:
    """Return `template` with its expressions expanded by `grammar`, innermost first."""

    def expand_expression(match: re.Match[str]) -> str:
        if "|" in match[1]:
            return rng.choice(match[1].split("|"))
        return _expand_template(rng.choice(grammar[match[1]]), grammar, rng)

    while "{" in template:
        template = _EXPRESSION_PATTERN.sub(expand_expression, template)
    return template.replace("_", " ")


def _add_noise(text: str, grammar: Grammar, rng: random.Random) -> str:
    """Return `text`, at random with one character replaced, inserted or deleted, and with its values masked."""
    if len(text) > 8 and rng.random() < TYPO_PROBABILITY:
        index = rng.randrange(len(text))
        replacement = _expand_template("{|{hanzi}|{hanzi}|{given}|{common_surname}|_|，}", grammar, rng)
        text = text[:index] + replacement + text[index + rng.choice([0, 1, 1]) :]
    return replace_with_slots(text, find_value_spans(text)) if rng.random() < SLOT_PROBABILITY else text


def _read_sentences() -> Iterator[str]:
    """Yield the sentences of the model-written notes, except those with an identifier, which would be unlabelled."""
    labelled_paths = [RECIPES_DIRECTORY.parent / "corpus", RECIPES_DIRECTORY / "examinations.txt"]
    texts = [document.text for document in read_documents(labelled_paths)]
    for path in RESOURCES_DIRECTORY.glob("notes/*.jsonl"):
        texts += [json.loads(line)["text"] for line in path.read_text(encoding="utf-8").splitlines()]
    for text in texts:
        for start, end in split_sentences(text):
            search_text = normalize_width_and_case(text[start:end])
            if not any(find_person_names(search_text)) and not any(find_locations(search_text)):
                yield _SYNTAX_PATTERN.sub("", text[start:end])


def _sample_dictionary_words(characters: list[str]) -> list[str]:
    """Return the common words that the segmenter finds in random `characters`. It cannot list its dictionary."""
    rng = random.Random(0)
    return sorted(
        {
            word
            for _ in range(2000)
            for word, pos_tag in tag_parts_of_speech("".join(rng.choices(characters, k=1000)))
            if len(word) > 1 and not pos_tag.startswith(("nr", "ns", "nt", "nz"))
        }
    )


def _decode_gb2312_rows(rows: range) -> list[str]:
    """Return the characters in `rows` of GB 2312, which lists the common characters before the rare ones."""
    return [bytes([row, cell]).decode("gb2312") for row in rows for cell in range(0xA1, 0xFF)]
