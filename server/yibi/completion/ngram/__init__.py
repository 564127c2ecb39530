"""Variable-order n-gram continuations from the corpus and from the patient's record.

`matches` finds earlier occurrences of the text before the caret, and `trie` merges the tokens that follow them.
Corpus text is used only if it is *shareable*: each of its segments occurs in the notes of at least three patients.
"""
