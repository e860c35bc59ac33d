"""The variables by which a bundle's hooks name its folders."""

from __future__ import annotations

import re

_VARIABLE = re.compile(r"\$\{(?:KAIRO|CLAUDE)_(PLUGIN_ROOT|PLUGIN_DATA|PROJECT_DIR)\}")
_SHELL_SYNTAX = re.compile(r"""[$`"'\\;&|<>()\n]""")


def filled(text: str, *, root: object, data: object, project: str = ".", for_shell: bool = False) -> str:
    """Raises ValueError."""
    values = {"PLUGIN_ROOT": root, "PLUGIN_DATA": data, "PROJECT_DIR": project}

    def value(variable: re.Match[str]) -> str:
        path = str(values[variable[1]])
        if for_shell and _SHELL_SYNTAX.search(path):
            raise ValueError(f'A shell would read the path {path} as code. Pass {variable[0]} in "env" instead.')
        return path

    return _VARIABLE.sub(value, text)
