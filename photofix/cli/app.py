"""The table of commands."""

from typing import Annotated

import typer

from photofix.cli import batch, enhance, info, options, wb
from photofix.cli.eval_exposure import eval_exposure
from photofix.cli.eval_wb import eval_wb
from photofix.cli.train_exposure import train_exposure
from photofix.cli.train_wb import train_wb

app = typer.Typer(
    help="Repair the white balance, exposure and colour of photos.",
    epilog=options.examples("enhance dark.jpg", "batch wedding --report", "wb --show-illuminant IMG_0042.CR2"),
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


app.command(epilog=enhance.EXAMPLES, rich_help_panel="Photos")(enhance.enhance)
app.command(epilog=batch.EXAMPLES, rich_help_panel="Photos")(batch.batch)
app.command(epilog=wb.EXAMPLES, rich_help_panel="Photos")(wb.wb)
app.command(epilog=info.EXAMPLES, rich_help_panel="Networks")(info.info)
train.command("exposure")(train_exposure)
evaluate.command("exposure")(eval_exposure)
train.command("wb")(train_wb)
evaluate.command("wb")(eval_wb)
app.add_typer(train, name="train", rich_help_panel="Networks")
app.add_typer(evaluate, name="eval", rich_help_panel="Networks")
