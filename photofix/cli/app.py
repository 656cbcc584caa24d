"""The table of commands."""

from importlib import import_module
from typing import Annotated

import typer

from photofix.cli import options
from photofix.cli.commands import Command, Group, QuickCommand

HELP_OPTIONS = ["-h", "--help"]
PHOTO_COMMANDS = ("enhance", "batch", "wb")  # each is the function of its name in the module of its name


def build_app(first_word: str = "") -> typer.Typer:
    """Every command, or only the photo command that `first_word` names, since setting up the rest takes time."""
    app = typer.Typer(
        cls=Group,
        description="Repair the white balance, exposure and colour of photos.",
        epilog=options.examples("enhance dark.jpg", "batch wedding --report", "wb --show-illuminant IMG_0042.CR2"),
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": HELP_OPTIONS},
    )
    app.callback()(_options)
    for name in [first_word] if first_word in PHOTO_COMMANDS else PHOTO_COMMANDS:
        module = import_module(f"photofix.cli.{name}")
        app.command(cls=QuickCommand, epilog=module.EXAMPLES, rich_help_panel="Photos")(getattr(module, name))
    if first_word not in PHOTO_COMMANDS:
        _add_network_commands(app)
    return app


def _add_network_commands(app: typer.Typer) -> None:
    from photofix.cli import eval_exposure, eval_wb, info, train_exposure, train_people, train_wb

    train = typer.Typer(cls=Group, description="Train a network, or fine-tune the shipped one.", no_args_is_help=True)
    train.command("exposure", cls=Command)(train_exposure.train_exposure)
    train.command("wb", cls=Command)(train_wb.train_wb)
    train.command("people", cls=Command)(train_people.train_people)
    evaluate = typer.Typer(cls=Group, description="Score a network against reference data.", no_args_is_help=True)
    evaluate.command("exposure", cls=Command)(eval_exposure.eval_exposure)
    evaluate.command("wb", cls=Command)(eval_wb.eval_wb)
    app.command(cls=QuickCommand, epilog=info.EXAMPLES, rich_help_panel="Networks")(info.info)
    app.add_typer(train, name="train", rich_help_panel="Networks")
    app.add_typer(evaluate, name="eval", rich_help_panel="Networks")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"photofix {version('photofix')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", description="Show the version and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    pass
