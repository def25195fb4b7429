"""Pictures of models. They need matplotlib: `pip install "nextword[plot]"`.

Each function draws on `ax`, or on a new figure, and returns the axes.
"""

from nextword.plot.alignment import attention
from nextword.plot.classes import decision_boundary, hidden_representation
from nextword.plot.curves import basis, fitted_curve, loss_curves, perplexity_by_time
from nextword.plot.inside import effects, gradient_sizes, heat_map, probe_accuracies
from nextword.plot.weights import filters
from nextword.plot.words import word_map

__all__ = [
    "attention",
    "basis",
    "decision_boundary",
    "effects",
    "filters",
    "fitted_curve",
    "gradient_sizes",
    "heat_map",
    "hidden_representation",
    "loss_curves",
    "perplexity_by_time",
    "probe_accuracies",
    "word_map",
]
