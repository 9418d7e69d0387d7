"""From a table of options to the parameters that Typer reads."""

from collections.abc import Callable
from dataclasses import is_dataclass
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, is_typeddict

import typer

from ritornello.checking import Option, declared


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """The function, with each parameter that is a table or a dataclass spread into its options.

    A table arrives holding only what the user gave.
    """
    parameters, groups = [], {}
    for name, parameter in signature(function).parameters.items():
        kind, members = parameter.annotation, [parameter]
        if is_typeddict(kind):
            members = [
                _typed(key, option, Parameter.empty if key in kind.__required_keys__ else None)
                for key, option in declared(kind).items()
                if option.help
            ]
        elif is_dataclass(kind) and callable(kind):
            members = list(signature(kind).parameters.values())
        elif isinstance(getattr(kind, "__metadata__", [None])[0], Option):
            members = [_typed(name, Option.of(kind), parameter.default)]
        if is_typeddict(kind) or is_dataclass(kind):
            groups[name] = kind, [member.name for member in members]
        parameters += [member.replace(kind=Parameter.KEYWORD_ONLY) for member in members]

    def command(**given: Any) -> None:
        for name, (kind, keys) in groups.items():
            values = {key: given.pop(key) for key in keys}
            given[name] = kind(**{key: value for key, value in values.items() if value is not None})
        function(**given)

    command.__doc__ = function.__doc__
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(command)["__signature__"] = Signature(parameters)
    return command


def _typed(name: str, option: Option, default: Any) -> Parameter:
    text = option.help
    if option.choices:
        text += f" One of {', '.join(option.choices)}."
    if option.default is not None:
        text += f" [default: {option.default}]"
    flag = option.flag or f"--{name.replace('_', '-')}"
    kind = Annotated[option.kinds[0], typer.Option(flag, help=text, metavar=option.metavar)]  # type: ignore[name-defined]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)
