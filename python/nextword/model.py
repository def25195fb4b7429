"""What every saved object shares: a kind, a state and the model file."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from nextword import deferred, distributed, storage
from nextword.files import FilePath
from nextword.sharing import undisturbed
from nextword.storage import State

_CLASSES: dict[str, type["Model"]] = {}


class Model(ABC):
    """Anything that `nextword.load` can return. A subclass names its `kind` to be found."""

    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "kind" in vars(cls):
            _CLASSES[cls.kind] = cls

    @abstractmethod
    def _to_state(self) -> State:
        """Everything needed to rebuild this object."""

    @classmethod
    @abstractmethod
    def _from_state(cls, state: State) -> Self:
        """The inverse of `_to_state`. The state comes from a file, so sizes need checking."""

    @abstractmethod
    def info(self) -> dict[str, Any]:
        """Facts about the model as plain values, as `nextword info` prints them."""

    @undisturbed
    @distributed.once
    def save(self, path: FilePath) -> None:
        """Writes the model file. An existing file stays as it was unless the save succeeds."""
        storage.write(path, pack(self))


def pack(model: Model) -> State:
    """A model's state, labelled with its kind."""
    return {"kind": model.kind, **model._to_state()}


def unpack(state: State) -> Model:
    """The inverse of `pack`."""
    if state["kind"] not in _CLASSES:
        deferred.import_all()
    if state["kind"] not in _CLASSES:
        raise ValueError(f"a model of kind {state['kind']!r} needs a newer nextword")
    return _CLASSES[state["kind"]]._from_state(state)
