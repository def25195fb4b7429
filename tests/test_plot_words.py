import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure

import nextword as nw
from nextword import plot

WORDS = ["$5 or $6", "twin", "same", "far"]
VECTORS = nw.WordVectors(WORDS, [[2, 0, 0], [0, 3, 4], [0, 6, 8], [-1, 0, 0]])


def test_a_plane_of_words_keeps_its_distances_and_its_labels_apart():
    ax = Figure().add_subplot()
    plot.word_map(VECTORS, {"a": WORDS[:2], "b": ["same"]}, pairs=[("same", "far")], ax=ax)
    points = np.asarray(ax.collections[0].get_offsets())
    distances = np.linalg.norm(points - points[0], axis=1)
    np.testing.assert_allclose(distances, [0, 2**0.5, 2**0.5, 2], atol=1e-6)
    arrow, *labels = ax.texts
    assert (arrow.xyann, arrow.xy) == (tuple(points[2]), tuple(points[3]))
    assert [label.get_text() for label in labels] == WORDS
    boxes = [label.get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"words": ["far", "near"]}, KeyError, "'near' has no vector"),
        ({"words": ["far", "far"]}, ValueError, "from 2 to 1000 words, not 1"),
        ({"words": "far"}, TypeError, "not the string"),
        ({"pairs": [WORDS]}, ValueError, "two words"),
    ],
)
def test_mistakes(arguments, error, message):
    with pytest.raises(error, match=message):
        plot.word_map(VECTORS, **arguments)
