"""What `tf-opt` does besides running passes. Each module here exports one `Feature` as FEATURE.

All of them are imported at start-up, so each imports what is slow only once its flag is given.
"""

import pkgutil
from argparse import ArgumentParser, Namespace
from importlib import import_module

from xdsl.dialects.builtin import ModuleOp

from tfdialect.passes.manager import Observer


class Feature:
    order = 50
    """Features with lower numbers act first."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        """Declare flags with two dashes. Users may write one."""

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        """Edit the module as it was read."""

    def observer(self, args: Namespace) -> Observer | None:
        """What to do around each pass."""

    def after_passes(self, module: ModuleOp, args: Namespace) -> str | None:
        """A report. It goes to standard output, in place of the module unless there is an `-o`."""


def all_features() -> list[Feature]:
    modules = [import_module(f".{found.name}", __name__) for found in pkgutil.iter_modules(__path__)]
    features: list[Feature] = [module.FEATURE for module in modules]
    return sorted(features, key=lambda feature: feature.order)
