"""A pydantic model in the place of a schema."""

from __future__ import annotations

from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.values import thaw


def is_model(schema: Any) -> bool:
    return isinstance(schema, type) and hasattr(schema, "model_json_schema")


def schema_of(model: Any, *, for_flags: bool) -> dict[str, Any]:
    """A tool's model reads any JSON Schema. Flags need Kward's small part of it."""
    schema: dict[str, Any] = model.model_json_schema()
    return _flatten(schema, schema.pop("$defs", {}), ()) if for_flags else schema


def _flatten(schema: dict[str, Any], definitions: dict[str, Any], within: tuple[str, ...]) -> dict[str, Any]:
    """Put definitions in place, and read `X | None` as an X that may be left out."""
    schema = {key: value for key, value in schema.items() if key != "title" and (key, value) != ("default", None)}
    name = schema.pop("$ref", "").rpartition("/")[2]
    if name:
        if name in within:
            raise ValueError(f"the model {name} holds itself, which flags cannot express")
        return _flatten(definitions[name] | schema, definitions, (*within, name))
    if "anyOf" in schema:
        choices = [choice for choice in schema.pop("anyOf") if choice.get("type") != "null"]
        if len(choices) != 1:
            raise ValueError("a field with several types cannot be given by flags. Choose one type")
        return _flatten(choices[0] | schema, definitions, within)
    if "items" in schema:
        schema["items"] = _flatten(schema["items"], definitions, within)
    if "properties" in schema:
        schema["properties"] = {key: _flatten(rule, definitions, within) for key, rule in schema["properties"].items()}
    return schema


def build(model: Any, values: Any, label: str) -> Any:
    from pydantic import ValidationError

    try:
        return model.model_validate(thaw(values))
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".lstrip(": ") for fault in error.errors())
        raise UsageError(f"{label} arguments are invalid: {'; '.join(faults)}") from None
