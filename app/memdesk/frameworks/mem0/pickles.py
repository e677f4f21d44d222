"""Reading and writing pickles without importing or calling anything that they name."""

from __future__ import annotations

import io
import pickle
from functools import lru_cache
from typing import Any, ClassVar, cast

_PROTOCOL = 4


class Inert:
    """Stands in for an object of any class. It only notes how the pickle would have made the object."""

    origin: ClassVar[tuple[str, str]]
    arguments: tuple[Any, ...]
    was_called = False
    state: Any = None

    def __new__(cls, *arguments: Any) -> Inert:
        made = super().__new__(cls)
        made.arguments = arguments
        return made

    def __init__(self, *arguments: Any) -> None:
        self.was_called = True

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Reader(pickle.Unpickler):
    def __init__(self, data: bytes) -> None:
        super().__init__(io.BytesIO(data))

    def find_class(self, module: str, name: str) -> type[Inert]:
        return _stand_in(module, name)


class _Sealed(type):
    """A pickle can also set attributes on a class that it names, which would outlast its reading."""

    def __setattr__(cls, name: str, value: Any) -> None:
        raise TypeError("a stand-in cannot be changed")


@lru_cache(64)
def _stand_in(module: str, name: str) -> type[Inert]:
    return cast("type[Inert]", _Sealed("Inert", (Inert,), {"origin": (module, name)}))


def new(module: str, name: str) -> Inert:
    """A stand-in that is written as a bare object of this class, to be given a state."""
    return Inert.__new__(_stand_in(module, name))


def loads(data: Any) -> Any:
    """Raises ValueError."""
    try:
        return _Reader(data).load()
    except Exception as error:  # a damaged pickle can raise anything
        raise ValueError(f"is no pickle that can be read ({type(error).__name__})") from error


def dumps(value: Any) -> bytes:
    """Each stand-in is written under the name that it was read with."""
    return pickle.PROTO + bytes([_PROTOCOL]) + _written(value) + pickle.STOP


def _written(value: Any) -> bytes:
    if isinstance(value, Inert):
        made = (
            _written(type(value)) + _written(value.arguments) + (pickle.REDUCE if value.was_called else pickle.NEWOBJ)
        )
        return made if value.state is None else made + _written(value.state) + pickle.BUILD
    if isinstance(value, type) and issubclass(value, Inert):
        return b"".join(map(_written, value.origin)) + pickle.STACK_GLOBAL
    if isinstance(value, dict):
        return pickle.EMPTY_DICT + _marked([part for pair in value.items() for part in pair]) + pickle.SETITEMS
    if isinstance(value, list) and not all(type(each) is float for each in value):
        return pickle.EMPTY_LIST + _marked(value) + pickle.APPENDS
    if isinstance(value, tuple):
        return _marked(value) + pickle.TUPLE
    if isinstance(value, set):
        return pickle.EMPTY_SET + _marked(value) + pickle.ADDITEMS
    if isinstance(value, frozenset):
        return _marked(value) + pickle.FROZENSET
    return pickle.dumps(value, 3)[2:-1]  # the last protocol without frames, less its opening and its end


def _marked(values: Any) -> bytes:
    return pickle.MARK + b"".join(map(_written, values))
