"""The table of commands."""

from typing import Annotated

import typer

from photofix.cli.train_exposure import train_exposure

app = typer.Typer(
    help="Repair the white balance, exposure and colour of photos.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
train = typer.Typer(help="Train a network, or fine-tune the shipped one.", no_args_is_help=True)
evaluate = typer.Typer(help="Score a network against reference data.", no_args_is_help=True)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"photofix {version('photofix')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


train.command("exposure")(train_exposure)
app.add_typer(train, name="train", rich_help_panel="Networks")
app.add_typer(evaluate, name="eval", rich_help_panel="Networks")
