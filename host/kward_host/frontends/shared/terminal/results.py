"""Show what a plugin's command or action returned."""

from __future__ import annotations

import json

from kward_host.frontends.shared.terminal.output import write_foreign, write_json
from kward_host.plugins.records import Result


def show_result(result: Result | None, as_json: bool) -> None:
    if as_json:
        write_json(result and vars(result))
    elif result and result.message is not None:
        write_foreign(result.message)
    elif result and result.data is not None:
        write_foreign(json.dumps(result.data, indent=2, ensure_ascii=False))
