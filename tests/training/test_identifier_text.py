from training.recipes.identifier_text import LABEL_BY_CODE, generate_documents, load_grammar, parse_markup


def test_parse_markup_returns_offsets_into_the_plain_text():
    document = parse_markup("[N:张三]住[L:李家村]。")
    assert document.text == "张三住李家村。"
    assert [(each.start, each.end, each.label) for each in document.mentions] == [(0, 2, "姓名"), (3, 6, "地址")]


def test_generate_documents_is_seeded_and_expands_every_expression():
    grammar = load_grammar()
    documents = list(generate_documents(grammar, 2000, seed=3))
    assert documents == list(generate_documents(grammar, 2000, seed=3))
    assert {mention.label for document in documents for mention in document.mentions} == set(LABEL_BY_CODE.values())
    assert not [document.text for document in documents if set(document.text) & set("{}|[]")]
