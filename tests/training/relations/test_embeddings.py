import random

import pytest
import torch

from yibi.core.errors import YibiError
from yibi_training.relations.embeddings import read_character_vectors, train_word2vec

TOPIC_COUNT, TOKENS_PER_TOPIC = 20, 10


def generate_sentences(sentence_count):
    """Return `sentence_count` sentences, each of which samples its "topic:index" tokens from a single topic."""
    rng = random.Random(0)
    topics = rng.choices(range(TOPIC_COUNT), k=sentence_count)
    return [[f"{topic}:{rng.randrange(TOKENS_PER_TOPIC)}" for _ in range(8)] for topic in topics]


def test_train_word2vec_clusters_tokens_that_share_contexts():
    tokens, vectors = train_word2vec(generate_sentences(2000), dimension=16, seed=0)
    topics = torch.tensor([int(token.partition(":")[0]) for token in tokens])
    similarities = torch.cosine_similarity(vectors[:, None], vectors[None], dim=2)
    neighbor_indexes = similarities.topk(TOKENS_PER_TOPIC).indices
    assert (topics[neighbor_indexes] == topics[:, None]).all()


def test_train_word2vec_depends_only_on_its_seed():
    sentences, global_rng_state = generate_sentences(100), torch.get_rng_state()
    first_vectors, repeated_vectors, other_vectors = (train_word2vec(sentences, 16, seed)[1] for seed in (0, 0, 1))
    assert torch.equal(first_vectors, repeated_vectors)
    assert not torch.equal(first_vectors, other_vectors)
    assert torch.equal(torch.get_rng_state(), global_rng_state)


@pytest.mark.parametrize("sentences", [["甲乙乙"], ["", "甲", "乙", "乙"], ["甲乙乙" * 500]])
def test_train_word2vec_returns_standardized_vectors_in_frequency_order(sentences):
    tokens, vectors = train_word2vec(sentences, dimension=16, seed=0)
    assert (tokens, vectors.shape) == (["乙", "甲"], (2, 16))
    assert vectors.std().item() == pytest.approx(1)
    torch.testing.assert_close(vectors.mean(0), torch.zeros(16))


@pytest.mark.parametrize("header", ["", "6 2\n"], ids=["no header", "header"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_read_character_vectors_accepts_format_variants(tmp_path, header, newline, encoding):
    path = tmp_path / "vectors.txt"
    content = f"{header}1 2 0\n发热 9 9\nＡ\t-2e0\t0 \na 9 9\n\n  0 2\n热 0.0 -2"
    path.write_text(content, encoding=encoding, newline=newline)
    characters, vectors = read_character_vectors(path, dimension=2)
    assert characters == ["1", "a", " ", "热"]
    expected_vectors = torch.tensor([[2.0, 0], [-2, 0], [0, 2], [0, -2]])
    torch.testing.assert_close(vectors, expected_vectors / expected_vectors.std())


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "no single-character token"),
        (b"fever 1 2\n", "no single-character token"),
        (b"1 3\na 1 2 3\n", "dimension 3; the model requires 2"),
        (b"a 1 2 3\n", "line 1: expected a token and 2 numbers, got 3"),
        (b"a 1 2\nb\n", "line 2: expected a token and 2 numbers, got 0"),
        (b"3 2\na 1 2\n", "declares 3 vectors, but the file has 1"),
        (b"a 1 2\nb 1 two\n", "line 2: .*'two'"),
        (b"a 1 nan\n", "line 1: .*must be finite"),
        (b"1 2\na \x00\x00\x80\x3f\x00\x00\x80\xbf\n", "not valid UTF-8"),
    ],
)
def test_read_character_vectors_rejects_malformed_file(tmp_path, content, expected_message):
    path = tmp_path / "vectors.txt"
    path.write_bytes(content)
    with pytest.raises(YibiError, match=f"vectors.txt.*{expected_message}"):
        read_character_vectors(path, dimension=2)
