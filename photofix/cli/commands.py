"""Typer's command classes, with plainer help and a quicker start."""

import inspect
from contextlib import suppress
from functools import partial
from typing import Any, get_args, get_origin, override

from typer.core import TyperCommand, TyperGroup


class Group(TyperGroup):
    @override
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class Command(TyperCommand):
    @override
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class QuickCommand(Command):
    """Converts values by calling their types, since Typer would load Pydantic, and take a third longer over a photo.

    Typer still explains a value that will not convert. Its limits and callbacks on a parameter do not apply here.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        declared = inspect.signature(options["callback"]).parameters
        for parameter in options["params"]:
            kind = get_args(declared[parameter.name].annotation)[0]
            parameter.process_value = partial(_converted, parameter, kind)


def _converted(parameter: Any, kind: Any, context: Any, value: Any) -> Any:
    """`kind` is a type, perhaps optional, or `list[str]`."""
    if value is None and not parameter.required:
        return None
    if value not in (None, ()):
        with suppress(ValueError):
            return (list if get_origin(kind) is list else (*get_args(kind), kind)[0])(value)
    return type(parameter).process_value(parameter, context, value)


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""  # or the help would show `<bool>`, as if it took a value
            if not parameter.expose_value:  # such as --help, whose default of None would load Pydantic
                parameter.default = False
    return parameters
