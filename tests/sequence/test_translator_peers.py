"""The translator beside the same network in PyTorch, and on real data."""

import numpy as np
import pytest

import nextword as nw
from support.parallel import pairs

pytestmark = pytest.mark.external


def test_gradients_and_translations_match_pytorch():
    pytest.importorskip("torch")
    from bench.jobs._torch_translator import Translator, lines_of, padded

    source, target = (nw.Corpus(text) for text in pairs(200))
    model = nw.Translator(embedding=16, hidden=16, min_count=1, dropout=0.0, learning_rate=0.03)
    before = model.set_params(epochs=10).fit(source, target).get_weights()
    sizes = len(source.vocabulary), len(target.vocabulary), 16
    peer = Translator(*sizes).set_weights(before).eval()
    for beam in (1, 4):
        found = peer.translate(lines_of(source)[:30], beam, 8)
        expected = [" ".join(target.vocabulary[i] for i in ids) for ids in found]
        assert model.translate_all(source.lines(slice(30)), beam) == expected

    # One step of plain descent at the rate 1 takes the gradient from the weights.
    descent = {"optimizer": "sgd", "learning_rate": 1.0, "clip": None, "batch_size": 1000}
    after = model.set_params(epochs=1, **descent).partial_fit(source, target).get_weights()
    batch = (padded(lines_of(text), range(len(text))) for text in (source, target))
    (peer.loss(*batch) / len(target.ids)).backward()
    ours = Translator(*sizes).set_weights({name: before[name] - after[name] for name in before})
    for theirs, step in zip(peer.parameters(), ours.parameters(), strict=True):
        if theirs.requires_grad:
            np.testing.assert_allclose(step.detach().numpy(), theirs.grad.numpy(), atol=2e-6)


def test_it_reads_rows_of_digits(mnist):
    from bench.jobs.translation import rows_of_digits

    model = nw.Translator(embedding=32, hidden=64, dropout=0.0, batch_size=16, epochs=3)
    model.set_params(learning_rate=0.01).fit(*rows_of_digits(*mnist[:2], 4000))
    assert model.evaluate(*rows_of_digits(*mnist[2:], 200)).exact > 0.4
