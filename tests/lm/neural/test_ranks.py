import pytest

import nextword as nw
from support.ranks import check_script, launch
from support.texts import write_texts

pytestmark = pytest.mark.external


def test_a_step_on_three_ranks_is_the_step_of_one_process(tmp_path):
    script = """
        from nextword._core import nn as ops
        from nextword.nn.course import Course, Lesson
        from nextword.nn.settings import CourseSettings

        class Rows(Lesson):
            def batches(self, random):
                return self.data

            def loss(self, batch, random):
                rows = ops.embedding(self.weights["table"], batch)
                return ((rows * self.weights["scale"] - 1) ** 2).mean(), len(batch)

        def train(*batches):
            shapes = {"table": (50, 4), "scale": (4,), "unused": (2,)}
            weights = {n: nw.nn.Tensor(np.full(s, 0.5), True) for n, s in shapes.items()}
            data = [np.array(batch, np.int32) for batch in batches]
            model = CourseSettings(optimizer="sgd", weight_decay=0.1, clip=0.2)
            regimen = model._regimen(weights=0, epochs=3, learning_rate=0.5)
            lesson = Rows("", weights, data=data, size=0, lazy=True)
            history = Course(lesson, model, regimen, np.random.default_rng(0)).run()
            return np.hstack([history[-1]["loss"], *(w.numpy().flat for w in weights.values())])

        batches = [1, 2, 2, 2, 7], [9], [3, 4] * 74
        shared = train(*batches)
        with distributed.alone():
            np.testing.assert_allclose(shared, train(*batches), 1e-5)
    """
    check_script(3, tmp_path, script)


def test_ranks_give_one_model_as_good_as_one_process_and_resume_it(tmp_path):
    write_texts(tmp_path)
    script = """
        from nextword.checkpoint import Checkpoint
        settings = {"embedding": 16, "hidden": 16, "epochs": 3, "output": "sampled", "samples": 30}
        model = nw.RecurrentLM(**settings).fit("train.txt", "valid.txt")
        perplexity = model.evaluate("test.txt").perplexity
        assert len(set(world.gather(perplexity))) == 1
        with distributed.alone():
            single = nw.RecurrentLM(**settings).fit("train.txt", "valid.txt")
        assert perplexity < 1.05 * single.evaluate("test.txt").perplexity

        write, countdown = Checkpoint.write, iter(range(7, -99999, -1))
        Checkpoint.write = lambda self, state: (write(self, state), 1 / next(countdown))
        again = nw.RecurrentLM(**settings, checkpoint="c", checkpoint_every=0)
        try:
            again.fit("train.txt", "valid.txt")
        except ZeroDivisionError:
            again.set_params(checkpoint_every=None).fit("train.txt", "valid.txt")
            print(again.evaluate("test.txt").perplexity == perplexity)
    """
    assert check_script(2, tmp_path, script).count("True") == 2


def test_line_vectors_and_empty_shares(tmp_path):
    script = """
        lines, topics = ["the cat"] * 150 + ["the index"] * 150, [[1, 0]] * 150 + [[0, 1]] * 150
        model = nw.FeedForwardLM(embedding=8, hidden=8, epochs=20, learning_rate=0.03)
        model.fit(lines, line_vectors=topics)
        assert model.given([0, 1]).next_words("the")[0][0] == "index"
        assert model.given([1, 0]).next_words("the")[0][0] == "cat"
        model = nw.RecurrentLM(embedding=4, hidden=4, epochs=2, holdout=0.5)
        model.fit(["a b"], ["b"]).partial_fit(["a b " * 300])
    """
    check_script(2, tmp_path, script)


def test_the_command_saves_once_and_reports_an_error_once(tmp_path):
    write_texts(tmp_path)
    train = ["-m", "nextword", "train", "lstm", "--hidden", 8, "--epochs", 1, "-o", "m.nw"]
    done = launch(2, tmp_path, *train, "train.txt")
    assert (done.returncode, done.stderr) == (0, "")
    assert len(nw.load(tmp_path / "m.nw").history) == 1
    done = launch(2, tmp_path, *train, "absent.txt")
    assert done.stderr == "nextword: absent.txt: No such file or directory\n"
    (tmp_path / "bad.txt").write_bytes(b"a b\n" * 9 + b"\xe9\n")
    done = launch(2, tmp_path, *train, "bad.txt")
    assert done.returncode != 0
    assert "rank 1 of 2: ValueError: bad.txt, line 5 after byte 20, is not utf-8" in done.stderr


def test_a_translator_learns_on_ranks_as_it_does_alone(tmp_path):
    script = """
        source = np.random.default_rng(0).integers(9, size=(96, 4))
        model = nw.Translator(embedding=8, hidden=8, epochs=3, dropout=0.0, batch_size=16)
        losses = [record["loss"] for record in model.fit(source, source + 1).history]
        with distributed.alone():
            expected = [record["loss"] for record in model.fit(source, source + 1).history]
        np.testing.assert_allclose(losses, expected, 1e-3)
    """
    check_script(2, tmp_path, script)
