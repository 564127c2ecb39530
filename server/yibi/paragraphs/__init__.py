"""Recommend paragraphs that continue the current draft.

`retrieval` finds similar notes, `bigram_forecast` predicts the rest of the draft from them, and `selection` and
`assembly` build paragraphs from their displayable clauses and from the patient's record. `recommender` is the entry
point.
"""
