"""Looking inside a network: its states, its gradients, and what they stand for.

Everything here returns arrays and numbers; `nextword.plot` draws them.
"""

from nextword.analysis.ablation import Ablation, ablate_units, ablate_words
from nextword.analysis.activity import Activity, hidden_states, trace
from nextword.analysis.gradients import gradient_by_distance
from nextword.analysis.memory import Recall, recall
from nextword.analysis.probing import Probe, correlated_units, probe

__all__ = [
    "Ablation",
    "Activity",
    "Probe",
    "Recall",
    "ablate_units",
    "ablate_words",
    "correlated_units",
    "gradient_by_distance",
    "hidden_states",
    "probe",
    "recall",
    "trace",
]
