"""A plugin's function, made as easy to call as a Ruby block, and its errors, made readable."""

from __future__ import annotations

import inspect
import os
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from kward_host.base.config import debugging
from kward_host.base.errors import Failure
from kward_host.base.values import valid_text
from kward_host.plugins.dependencies.using import advice_for_missing_module

# Runs a plugin's function with some arguments, where it belongs and under a deadline. It raises Failure.
Caller = Callable[..., Awaitable[Any]]

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def lenient(function: Callable[..., Any], offered: int) -> Callable[..., Any]:
    """The function, given only as many of the `offered` arguments as it takes."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # Some built-ins have no signature.
        return function
    taken = sum(parameter.kind in _POSITIONAL for parameter in parameters)
    if taken >= offered or any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
        return function
    return lambda *arguments: function(*arguments[:taken])


def failure_of(error: BaseException, plugin_path: str) -> Failure:
    """Point at the deepest line in the plugin's own folder, which is where its author can act."""
    if debugging():
        traceback.print_exception(error)
    try:
        text = str(error)
    except Exception:
        text = ""
    note = type(error).__name__
    folder = os.path.dirname(plugin_path)
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        text, places = error.msg, [*places, (error.filename, error.lineno or 1)]
    elif isinstance(error, SystemExit):
        text = f"it called exit({text})"
    elif isinstance(error, ModuleNotFoundError):
        note += f"; {advice_for_missing_module(error, plugin_path)}"
    own = [place for place in places if place[0] == plugin_path or (folder and place[0].startswith(folder + os.sep))]
    if not os.path.isabs(plugin_path):  # An entry point has a name, and no folder.
        own = own or places
    path, line = own[-1] if own else (plugin_path, None)
    return Failure(quote=valid_text(text) or type(error).__name__, note=note, path=path, line=line)
