"""The command line: parse, call the library, print."""

import gc
import signal
import sys

import typer

from wenju.cli import clustering, saved, serve, texts
from wenju.cli.arguments import expanded, with_minus_one_as_cluster
from wenju.cli.messages import abandon_output, open_missing_streams, quiet_about_closed_pipes, tell
from wenju.runtime.errors import WenjuError
from wenju.runtime.terminal import printable

app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})

for command in (
    clustering.cluster,
    clustering.stories,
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
    """Run one command and return its exit code. An error is printed as one line on standard error."""
    if sys.platform == "win32":
        arguments = expanded(arguments, app)
    arguments = with_minus_one_as_cluster(arguments, app)
    try:
        with quiet_about_closed_pipes():
            return app(arguments or ["--help"], "wenju", standalone_mode=False) or 0
        return 0  # The reader of the output stopped listening.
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
    # Exiting through an exception lets temporary files be removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Collect garbage rarely: imports and readers make many objects, and hardly any cycles.
    gc.set_threshold(100_000, 50, 100)
    code = run(sys.argv[1:])
    gc.freeze()  # Otherwise Python would walk every object once more as it exits.
    sys.exit(code)
