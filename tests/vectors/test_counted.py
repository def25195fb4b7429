import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextword as nw
from nextword.vectors import LSA, PPMI, SparseMatrix, compare_with_pmi, count_cooccurrences
from nextword.vectors.sparse_matrix import truncated_svd
from support.interrupt import interrupted
from support.texts import sentences


def sparse(dense):
    rows, columns = np.nonzero(dense)
    offsets = np.searchsorted(rows, np.arange(len(dense) + 1))
    values = dense[rows, columns].astype(np.float32)
    return SparseMatrix(offsets, columns.astype(np.int32), values, dense.shape[1])


def counted_by_hand(lines, words, weights):
    place = {word: i for i, word in enumerate(words)}
    counts = np.zeros((len(words), len(words)))
    for line in lines:
        kept = [place[word] for word in line if word in place]
        for distance, weight in enumerate(weights, 1):
            np.add.at(counts, (kept[:-distance], kept[distance:]), weight)
    return counts + counts.T


@given(
    st.lists(st.lists(st.sampled_from("abcdef"), max_size=12), max_size=8),
    st.sampled_from(
        [("flat", [1]), ("flat", [1] * 20), ("linear", [1, 0.5]), ("harmonic", [1, 1 / 2, 1 / 3])]
    ),
    st.integers(1, 3),
    st.integers(1, 7),
)
def test_counts_are_those_of_a_plain_loop(lines, windows, min_count, max_vocab):
    (weighting, weights), lines = windows, [*lines, list("aaa")]
    found = count_cooccurrences(
        lines, len(weights), weighting=weighting, min_count=min_count, max_vocab=max_vocab
    )
    totals = {word: sum(line.count(word) for line in lines) for word in "abcdef"}
    wanted = sorted((n for n in totals.values() if n >= min_count), reverse=True)[:max_vocab]
    assert [totals[word] for word in found.words] == wanted
    expected = counted_by_hand(lines, found.words, weights)
    np.testing.assert_allclose(found.matrix.to_dense(), expected, rtol=1e-6)


@pytest.mark.parametrize("threads", [1, 3, 16])
def test_a_long_line_of_many_words_is_counted_exactly(threads):
    line = np.random.default_rng(0).zipf(1.3, 150_000) % 20_000
    found = count_cooccurrences([line], 1, threads=threads)
    words, matrix = np.array(found.words, int), found.matrix
    both_ways = np.concatenate([line[:-1] * 20_000 + line[1:], line[1:] * 20_000 + line[:-1]])
    pairs, counts = np.unique(both_ways, return_counts=True)
    keys = words[matrix.rows()] * 20_000 + words[matrix.columns]
    np.testing.assert_array_equal(np.sort(keys), pairs)
    np.testing.assert_array_equal(matrix.values[np.argsort(keys)], counts)
    assert np.all(np.diff(matrix.rows() * matrix.width + matrix.columns) > 0)


def test_thinning_is_symmetric_and_follows_the_seed():
    def count(**options):
        return count_cooccurrences(sentences(500), **options).matrix.to_dense()

    thinned = count(sample=0.01)
    assert 0 < thinned.sum() < 0.6 * count().sum()
    np.testing.assert_array_equal(thinned, thinned.T)
    np.testing.assert_array_equal(thinned, count(sample=0.01, threads=3))
    assert not np.array_equal(thinned, count(sample=0.01, seed=1))


def test_ctrl_c_stops_the_counter():
    corpus = nw.Corpus([np.arange(1_000_000) % 2])
    with interrupted():
        count_cooccurrences(corpus, 60_000)


@pytest.mark.parametrize(("shift", "exponent"), [(1, 1), (2, 0.75), (0.5, 0)])
def test_ppmi_follows_its_formula(shift, exponent):
    found = count_cooccurrences([*sentences(200), "alone"], 2)
    counts = found.matrix.to_dense().astype(float)
    totals = counts.sum(axis=1)
    contexts = np.where(totals > 0, totals**exponent, 0)
    with np.errstate(all="ignore"):
        pmi = np.log(counts / totals[:, None] / (contexts / contexts.sum()) / shift)
    np.testing.assert_allclose(found.ppmi(shift, exponent).to_dense(), np.fmax(pmi, 0), atol=1e-5)


@pytest.mark.numeric
@pytest.mark.parametrize("width", [1, 3, 16, 37, 128, 131, 300])
def test_products_and_transposes_are_numpys(width):
    random = np.random.default_rng(width)
    a = random.random((700, 150), np.float32) * (random.random((700, 150)) < 0.3)
    a[[0, 5, -1]] = 0
    b = random.random((150, width), np.float32)
    np.testing.assert_allclose(sparse(a).times(b, 3), a @ b, rtol=1e-5)
    np.testing.assert_array_equal(sparse(a).transposed(3).to_dense(), a.T)
    np.testing.assert_allclose(sparse(a).row_sums(), a.sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize(
    ("offsets", "columns", "problem"),
    [([0, 1], [2], "outside"), ([0, 1], [-1], "outside"), ([0, 2], [0], "must rise")],
)
def test_an_inconsistent_matrix_is_refused(offsets, columns, problem):
    matrix = SparseMatrix(np.array(offsets), np.array(columns, np.int32), np.ones(1, "f"), 2)
    with pytest.raises(ValueError, match=problem):
        matrix.times(np.ones((2, 2), np.float32))


@pytest.mark.numeric
def test_the_truncated_svd_is_the_start_of_the_full_one():
    random = np.random.default_rng(0)
    dense = random.standard_normal((120, 90)) * 0.9 ** np.arange(90)
    u, s, _ = np.linalg.svd(dense)
    left, values = truncated_svd(sparse(dense), 8, iterations=5, seed=0)
    np.testing.assert_allclose(values, s[:8], rtol=1e-4)
    np.testing.assert_allclose(np.abs(left.T @ u[:, :8]), np.eye(8), atol=1e-3)


def test_dimensions_past_the_rank_are_zeros():
    left, values = truncated_svd(sparse(np.diag([3.0, 0, 2])), 5, iterations=5, seed=0)
    np.testing.assert_allclose(values, [3, 2, 0, 0, 0], atol=1e-5)
    assert not left[:, 2:].any()


def test_ppmi_vectors_factorise_the_matrix():
    model = PPMI(window=2, power=1).fit(sentences(500))
    ppmi = count_cooccurrences(sentences(500), 2, min_count=5).ppmi().to_dense()
    vectors = model.vectors
    np.testing.assert_allclose(vectors.matrix @ vectors.matrix.T, ppmi @ ppmi.T, atol=1e-3)
    assert vectors.most_similar("king", k=1)[0][0] in ("queen", "cat", "dog")


def test_lsa_projects_weighted_documents(tmp_path):
    lines = sentences(300)
    model = LSA(dim=6, min_count=1, iterations=30).fit(nw.Corpus([*lines, ""], lowercase=True))
    counts = np.array([[line.split().count(w) for w in model.vectors] for line in lines])
    weights = np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0)
    weights *= 1 + np.log(301 / (1 + np.count_nonzero(counts, axis=0)))
    u, s, _ = np.linalg.svd(weights / np.linalg.norm(weights, axis=1, keepdims=True))
    np.testing.assert_allclose(model.singular_values, s[:6], rtol=1e-4)
    np.testing.assert_allclose(abs(model.transform(lines)), abs(u[:, :6] * s[:6]), atol=1e-3)

    model.save(tmp_path / "lsa.nw")
    found = nw.load(tmp_path / "lsa.nw").transform([lines[0].upper() + " zebra", "", "zebra"])
    np.testing.assert_allclose(found[0], model.transform(lines)[0], atol=1e-6)
    assert not found[1:].any()


def test_skipgram_with_enough_dimensions_learns_the_shifted_pmi():
    random = np.random.default_rng(0)
    tastes = np.exp(0.5 * random.standard_normal((30, 30)))
    pairs = random.choice(900, 150_000, p=tastes.ravel() / tastes.sum())
    corpus = nw.Corpus.from_ids(
        np.column_stack([*divmod(pairs, 30), pairs * 0 + 30]).ravel(), [*range(30), "</s>"]
    )
    model = nw.Word2Vec(dim=48, window=1, sample=0, epochs=10, threads=1).fit(corpus)
    found = compare_with_pmi(model, corpus, min_count=50)
    assert found.correlation > 0.97
    assert found.slope == pytest.approx(1, abs=0.1)
    assert found.mean_error < 0.15
    with pytest.raises(ValueError, match="0 pairs of words occur"):
        compare_with_pmi(model, corpus, min_count=10**6)
    with pytest.raises(ValueError, match="only skip-gram with negative sampling"):
        compare_with_pmi(nw.Word2Vec(hierarchical=True), corpus)


@pytest.mark.parametrize(
    ("call", "problem"),
    [
        (lambda: PPMI().fit([""]), "text is empty"),
        (lambda: LSA().fit(["a b"]), "no word occurs min_count=5"),
        (lambda: PPMI(min_count=1).fit(["a", "b"]), "no two words on a line"),
        (lambda: count_cooccurrences(["a b"], 0), "window must be at least 1"),
        (lambda: count_cooccurrences(["a b"], weighting="glove"), "weighting must be 'flat'"),
    ],
)
def test_errors_name_the_cause(call, problem):
    with pytest.raises(ValueError, match=problem):
        call()
