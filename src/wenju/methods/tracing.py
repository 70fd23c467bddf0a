"""--trace: each pass's distances, members and centres, as lines of text."""

from collections.abc import Callable, Sequence

import numpy as np

from wenju.arrays.kernels import Floats
from wenju.kmeans.lloyd import Pass, Trace

_MOST_ROWS, _MOST_COLUMNS = 50, 20  # longer lists are cut short, to keep a trace readable


def tracer(
    write: Callable[[str], None],
    names: Sequence[str],
    order: np.ndarray,
    metric: str,
    columns: Sequence[str] = (),
) -> Trace:
    """Return a function that writes each pass. `names` names the rows, and `order` lists them as input.

    With `columns`, a centre is shown as its heaviest columns by name. Without, it is a list of numbers.
    """

    def trace(state: Pass) -> None:
        outcome = f"{state.moved:,} moved" if state.moved else "nothing changed"
        write(f"Pass {state.number} ({state.step}): {outcome}")
        if state.costs is not None:
            distances = state.costs if metric == "cosine" else np.sqrt(state.costs)
            write(f"  {'cosine' if metric == 'cosine' else 'Euclidean'} distance to each centre")
            for row in order[:_MOST_ROWS]:
                write(f"    {names[row]}: {_numbers(distances[:, row])} -> {state.labels[row]}")
        for cluster in range(state.labels.max() + 1):
            members = order[state.labels[order] == cluster]
            shown = [names[row] for row in members[:_MOST_ROWS]]
            write(f"  members of {cluster}: {_listed(shown, len(members))}")
            if state.centres is not None:
                write(f"  centre of {cluster}: {_centre(state.centres[cluster], columns)}")

    return trace


def with_copies(names: Sequence[str], copies: np.ndarray) -> list[str]:
    """Add "(x3)" to the name of a row that stands for three identical ones, and so on."""
    return [
        f"{name} (x{count:.0f})" if count > 1 else name for name, count in zip(names, copies, strict=True)
    ]


def _centre(centre: Floats, columns: Sequence[str]) -> str:
    if not columns:
        return f"({_numbers(centre)})"
    filled = int(np.count_nonzero(centre))
    heaviest = np.argsort(-centre, kind="stable")[: min(_MOST_COLUMNS, filled)]
    return _listed([f"{columns[column]} {centre[column]:.3f}" for column in heaviest], filled)


def _numbers(values: Floats) -> str:
    # Adding 0 turns -0.0 into 0.0.
    return _listed([f"{round(value, 3) + 0:.3f}" for value in values[:_MOST_COLUMNS]], len(values))


def _listed(shown: list[str], total: int) -> str:
    return ", ".join(shown) + (f" and {total - len(shown):,} more" if total > len(shown) else "")
