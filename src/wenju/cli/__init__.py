"""The command line: parse, call the library, print."""

import gc
import signal
import sys

import typer

from wenju.cli import clustering, saved, serve, stories, texts
from wenju.cli.messages import abandon_output, open_missing_streams, quiet_about_closed_pipes, tell
from wenju.cli.wildcards import expanded
from wenju.runtime.errors import WenjuError
from wenju.runtime.terminal import printable

app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})

for command in (
    clustering.cluster,
    stories.stories,
    texts.similar,
    texts.dupes,
    clustering.table,
    texts.segment,
    texts.vectorize,
    saved.add,
    clustering.assign,
    saved.show,
    saved.edit,
    saved.export,
    serve.serve,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wenju {version('wenju')}")
        raise typer.Exit


@app.callback()
def _wenju(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
) -> None:
    """Cluster Chinese and English documents into named groups.

    Example: wenju cluster news -o out
    """


def run(arguments: list[str]) -> int:
    """The exit code. A fault is one line on standard error."""
    if sys.platform == "win32":
        arguments = expanded(arguments, app)
    try:
        with quiet_about_closed_pipes():
            return app(arguments or ["--help"], "wenju", standalone_mode=False) or 0
        return 0
    except typer.TyperException as error:
        fault, code = f"{error.format_message().rstrip('.')}; see --help", error.exit_code
    except WenjuError as error:
        fault, code = str(error), error.exit_code
    except MemoryError:
        fault, code = "out of memory: lower -k or --sample-size, or split the input", 1
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except OSError as error:
        abandon_output()
        fault, code = f"{error.filename or 'cannot write the output'}: {error.strerror}", 1
    tell(printable(f"wenju: {fault}"))
    return code


def main() -> None:
    open_missing_streams()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary files go
    gc.set_threshold(100_000, 50, 100)  # imports and readers make many objects, and hardly any cycles
    code = run(sys.argv[1:])
    gc.freeze()  # or Python walks every object on its way out
    sys.exit(code)
