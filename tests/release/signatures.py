"""Compare live objects with the members and signatures that a release had.

A pin has one entry a line: attribute names, or one signature such as `async emit(name, payload=None)`. A default of `...`
pins only that the argument is optional.
"""

import inspect
from collections.abc import Mapping
from inspect import Parameter

BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


def breaks(subject, pin):
    """Each way in which code that was written against `pin` would fail on `subject`."""
    found = []
    for line in pin.strip().splitlines():
        line = line.strip()
        names, _, parameters = line.removeprefix("async ").partition("(")
        for name in names.split():
            if not hasattr(subject, name):
                found.append(f"{name} is gone")
            elif parameters:
                member = getattr(subject, name)
                found += [f"{name}: {fault}" for fault in signature_breaks(member, parameters.removesuffix(")"))]
                if inspect.iscoroutinefunction(member) != line.startswith("async "):
                    found.append(f"{name} has gained or lost `async`")
    return found


def signature_breaks(function, parameters):
    released = inspect.signature(eval(f"lambda {parameters}: None")).parameters
    current = inspect.signature(function).parameters
    kinds = {parameter.kind for parameter in current.values()}
    positions = [name for name, parameter in current.items() if parameter.kind in BY_POSITION]
    for index, old in enumerate(released.values()):
        new = current.get(old.name)
        if old.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            if old.kind not in kinds:
                yield f"{old} is gone"
        elif old.kind in BY_POSITION and positions[index : index + 1] != [old.name]:
            yield f"{old.name} is no longer argument {index + 1}"
        elif new is None:
            if Parameter.VAR_KEYWORD not in kinds:
                yield f"{old.name} is gone"
        elif new.kind is Parameter.POSITIONAL_ONLY:
            yield f"{old.name} can no longer be given by name"
        elif not _keeps_default(old.default, new.default):
            yield f"the default of {old.name} was {old.default!r}, and is {new.default!r}"
    for new in current.values():
        is_named = new.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
        if is_named and new.name not in released and new.default is Parameter.empty:
            yield f"{new.name} is new and required"


def _keeps_default(old, new):
    if old is Parameter.empty:
        return True
    if old is ...:
        return new is not Parameter.empty
    return old == (dict(new) if isinstance(new, Mapping) else new)
