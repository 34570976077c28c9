"""The rules that ship with hflint. No other module of the package imports them."""

import importlib
import pkgutil
from functools import cache

import hflint_rules
from hflint.rule import Rule


@cache
def all_rules() -> tuple[Rule, ...]:
    """Sorted by name. A module that starts with an underscore holds helpers, not a rule."""
    found = [
        importlib.import_module(module.name).rule
        for module in pkgutil.walk_packages(hflint_rules.__path__, "hflint_rules.")
        if not module.ispkg and "._" not in module.name
    ]
    return tuple(sorted(found, key=lambda rule: rule.name))
