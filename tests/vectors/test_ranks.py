from pathlib import Path

import pytest

from support.ranks import check_script

pytestmark = pytest.mark.external

TOPICS = f"""
        sys.path.append({str(Path(__file__).parents[1])!r})
        from support.topics import SMALL, VARIANTS, purity, topical
"""


def test_the_ranks_agree_on_vectors_that_need_every_share(tmp_path):
    script = """
        text = np.concatenate([topical(2000), topical(2000, first=300)])
        for variant in VARIANTS:
            model = nw.Word2Vec(**SMALL, **variant).fit(text)
            assert np.array_equal(*world.gather(model.vectors.matrix))
            with distributed.alone():
                single = nw.Word2Vec(**SMALL, **variant).fit(text)
            assert model.vectors.words == single.vectors.words
            assert purity(model.vectors) > purity(single.vectors) - 0.03, variant
            assert model.losses[-1] < 1.2 * single.losses[-1], variant
        nw.Word2Vec(**SMALL).fit(["a b c"]).partial_fit(["c d"])
    """
    check_script(2, tmp_path, TOPICS + script)


def test_the_ranks_go_on_from_their_checkpoint(tmp_path):
    script = """
        from nextword.checkpoint import Checkpoint
        model = nw.Word2Vec(**SMALL, threads=1).fit(topical(500))
        write, countdown = Checkpoint.write, iter(range(9))
        Checkpoint.write = lambda self, state: (write(self, state), 1 / next(countdown))
        again = nw.Word2Vec(**SMALL, threads=1, checkpoint="c", checkpoint_every=0)
        try:
            again.fit(topical(500))
        except ZeroDivisionError:
            assert np.array_equal(again.fit(topical(500)).vectors.matrix, model.vectors.matrix)
            assert again.losses == model.losses
            distributed.once(print)("equal")
    """
    assert check_script(3, tmp_path, TOPICS + script) == "equal\n"
