"""Training an RBM, and a deep belief net, on digits."""

from functools import partial

from bench import Case, Job, Side, Trial
from bench.jobs import _mnist

_HIDDEN, _RATE, _EPOCHS = 256, 0.05, 10


def _judge(trial: Trial, transform) -> None:
    from sklearn.linear_model import LogisticRegression

    x, y, test_x, test_y = _mnist.load()

    def accuracy(train, test) -> float:
        return 100 * LogisticRegression(max_iter=1000).fit(train, y).score(test, test_y)

    trial.quality(features=accuracy(transform(x), transform(test_x)), pixels=accuracy(x, test_x))


def ours(trial: Trial, batch: int) -> None:
    from nextword import nn

    x = _mnist.load()[0]
    rbm = nn.RBM(hidden=_HIDDEN, learning_rate=_RATE, batch_size=batch, epochs=_EPOCHS)
    with trial.timed():
        rbm.fit(x)
    _judge(trial, rbm.transform)


def scikit_learn(trial: Trial, batch: int) -> None:
    from sklearn.neural_network import BernoulliRBM

    x = _mnist.load()[0]
    rbm = BernoulliRBM(
        _HIDDEN, learning_rate=_RATE, batch_size=batch, n_iter=_EPOCHS, random_state=0
    )
    with trial.timed():
        rbm.fit(x)
    _judge(trial, rbm.transform)


def deep_belief_net(trial: Trial) -> None:
    from nextword import nn

    x, y, test_x, test_y = _mnist.load()
    with trial.timed():
        model = nn.DeepBeliefNet().fit(x, y)
    trial.quality(accuracy=100 * model.score(test_x, test_y))


def case(batch: int) -> Case:
    needs = ["scikit-learn"]
    peer = partial(scikit_learn, batch=batch)
    return Case(
        f"batch {batch}",
        [
            Side("nextword", partial(ours, batch=batch), packages=needs),
            Side("scikit-learn", peer, target=5, packages=needs),
        ],
    )


JOB = Job(
    "RBMs and deep belief nets",
    f"""
    `RBM` and scikit-learn's `BernoulliRBM` train {_HIDDEN} hidden units on 8,000 MNIST digits, by
    persistent contrastive divergence in float32, for {_EPOCHS} epochs at a rate of {_RATE}. A batch
    of 10 is the default of both. `features` is the percentage of 2,000 other digits that logistic
    regression gets right from the hidden units, and `pixels` the same without an RBM. The last
    case is `DeepBeliefNet` with its defaults.
    """,
    [*map(case, (10, 64, 256)), Case("deep belief net", [Side("nextword", deep_belief_net)])],
)
