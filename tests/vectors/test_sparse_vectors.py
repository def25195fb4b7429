import numpy as np
import pytest

import nextword as nw
from nextword.vectors import SparseVectors

pytestmark = pytest.mark.numeric


def unit(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def dense():
    """Word "3.7" is the seventh around the third of 12 centres."""
    random = np.random.default_rng(0)
    centres = np.tile(random.standard_normal((12, 19)), (25, 1))
    words = [f"{centre}.{i}" for i in range(25) for centre in range(12)]
    return nw.WordVectors(words, centres + 0.2 * random.standard_normal(centres.shape))


@pytest.mark.parametrize("ridge", [0, 0.5])
def test_codes_meet_the_conditions_for_a_minimum(dense, ridge):
    model = SparseVectors(dim=13, penalty=0.1, ridge=ridge, learn_from=200).fit(dense)
    codes, atoms, directions = model.vectors.matrix, model.atoms, unit(dense.matrix)
    targets = unit(directions - directions[:200].mean(axis=0))
    gradient = (codes @ atoms - targets) @ atoms.T + 0.1 + ridge * codes
    assert codes.min() == 0
    assert gradient.min() > -5e-3
    assert np.abs(gradient[codes > 0]).max() < 5e-3
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, rtol=1e-5)
    assert model.sparsity == pytest.approx((codes == 0).mean())


def test_learning_lowers_the_error(dense):
    targets = unit(unit(dense.matrix) - unit(dense.matrix).mean(axis=0))
    models = (SparseVectors(dim=12, ridge=0, iterations=n).fit(dense) for n in (1, 20))
    early, late = (np.square(m.vectors.matrix @ m.atoms - targets).sum() for m in models)
    assert late < 0.8 * early


def test_each_dimension_stands_for_one_group(dense):
    one, many = (SparseVectors(dim=30, penalty=0.4, threads=n).fit(dense) for n in (1, 4))
    assert one.sparsity > 0.85
    assert all(len({word.split(".")[0] for word in top}) == 1 for top in one.top_words())
    assert {word for top in one.top_words(restrict_vocab=1) for word in top} == {"0.0"}
    np.testing.assert_allclose(one.vectors.matrix, many.vectors.matrix, atol=1e-3)


def test_errors_name_the_cause(dense):
    with pytest.raises(ValueError, match="there are 300"):
        SparseVectors(dim=301).fit(dense)
    with pytest.raises(RuntimeError, match="call fit first"):
        SparseVectors().top_words()
