"""Click commands from annotated functions. A command's options are built only when it is used, to start fast."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, get_args, get_origin

import click

from earwitness.core.option import Argument, Option

F = TypeVar("F", bound=Callable[..., int | None])


class Group(click.Group):
    """A function's parameters are options, its docstring is the help, and what it returns is the exit status.

    A parameter that is a dataclass stands for the options in its fields.
    """

    def __init__(self, help: str = "", default: str | None = None) -> None:
        """`default` is the command that runs when none is named."""
        super().__init__(help=help, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
        self.members: dict[str, Group | Callable[..., int | None]] = {}
        self._default = default

    def add(self, function: F) -> F:
        self.members[function.__name__.strip("_")] = function
        return function

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.members)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        member = self.members.get(cmd_name)
        return member if member is None or isinstance(member, Group) else _command(cmd_name, member)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if self._default and args and args[0] not in (*self.members, *ctx.help_option_names):
            args = [self._default, *args]
        return super().parse_args(ctx, args)


class _Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if described := [(p.make_metavar(ctx), vars(p)["about"]) for p in self.params if vars(p).get("about")]:
            with formatter.section("Arguments"):
                formatter.write_dl(described)
        super().format_options(ctx, formatter)


def _command(name: str, function: Callable[..., int | None]) -> click.Command:
    own = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    flat = [p for p in own if p.name not in groups]
    flat += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]

    def run(**given: Any) -> None:
        values = given | {key: list(value) or None for key, value in given.items() if isinstance(value, tuple)}
        made = {key: group(**{f.name: values.pop(f.name) for f in fields(group)}) for key, group in groups.items()}
        click.get_current_context().exit(function(**made, **values) or 0)

    return _Command(name, callback=run, params=list(map(_parameter, flat)), help=inspect.getdoc(function))


def _parameter(parameter: inspect.Parameter) -> click.Parameter:
    assert get_origin(parameter.annotation) is Annotated
    annotation, mark = get_args(parameter.annotation)
    kind, several = _value_type(annotation, mark)
    settings = dict[str, Any](mark.settings, required=parameter.default is parameter.empty)
    if parameter.default not in (parameter.empty, None):
        settings["default"] = parameter.default
    if isinstance(mark, Argument):
        about = settings.pop("help", "")
        argument = click.Argument([parameter.name], type=kind, nargs=-1 if several else 1, **settings)
        vars(argument)["about"] = about
        return argument
    flag = parameter.name.strip("_").replace("_", "-")
    if kind is bool:
        names = mark.names or (f"--{flag}/--no-{flag}",)
        settings["is_flag"] = True
    else:
        names = mark.names or (f"--{flag}",)
        settings |= {"type": kind, "multiple": several}
    return click.Option([parameter.name, *names], show_default=bool(parameter.default), **settings)


def _value_type(annotation: Any, mark: Option) -> tuple[Any, bool]:
    """Click's type for one value, and whether there may be several. Of a union, the first member counts."""
    kind = get_args(annotation)[0] if isinstance(annotation, UnionType) else annotation
    several = get_origin(kind) in (list, Sequence)
    if several:
        (kind,) = get_args(kind)
    if kind is Path:
        return click.Path(path_type=Path, readable=False), several
    if mark.limits != (None, None):
        limited: Any = click.IntRange if kind is int else click.FloatRange
        return limited(*mark.limits), several
    return kind, several
