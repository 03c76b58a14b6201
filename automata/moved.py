"""Released import paths of modules that now live elsewhere, or have a successor."""

import sys
from collections.abc import Mapping
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType


class _Forwarder(MetaPathFinder, Loader):
    def __init__(self, homes: Mapping[str, str]) -> None:
        self.homes = homes

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self.homes else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self.homes[module.__name__])


class _Signpost(MetaPathFinder):
    def __init__(self, successors: Mapping[str, str]) -> None:
        self.successors = successors

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.successors:
            raise ImportError(f"{name} was internal, and is gone; use {self.successors[name]}", name=name)


def retire(package: str, successors: Mapping[str, str]) -> None:
    """Make importing `package.old` say what to use instead, for each `old: successor`."""
    sys.meta_path.append(_Signpost({f"{package}.{old}": new for old, new in successors.items()}))


def forward(package: str, moves: Mapping[str, str]) -> None:
    """Make `package.old` import the very module `package.new`, for each `old: new`. Nothing is loaded yet."""
    sys.meta_path.append(_Forwarder({f"{package}.{old}": f"{package}.{new}" for old, new in moves.items()}))
