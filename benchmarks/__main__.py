"""`python -m benchmarks`: time any feature of the library beside its rivals."""

import argparse
from collections.abc import Iterator, Sequence

from benchmarks.features import FEATURES
from benchmarks.runner import Row, Trials, run_feature
from dcscr_nb.bench import report
from dcscr_nb.checks import check_choice, check_positive


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the features that the arguments name."""
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="FEATURE", help=f"{', '.join(FEATURES)}; by default, all")
    add(
        "--size",
        action="append",
        choices=["small", "usual", "large"],
        help="may be repeated; by default, usual for chosen features and small for all",
    )
    add("--frames", type=int, help="for all-pairs: frames in a set")
    add("--dim", type=int, help="for all-pairs: features in a frame")
    add("--sets", type=int, help="for all-pairs: sets on each side")
    add("--rounds", type=int, default=3, help="keep the best time of this many")
    add("--device", default="cpu", help="cpu, or cuda to check the answers against the CPU's")
    add("--json", action="store_true", help="print only JSON on standard output")
    options = parser.parse_args(arguments)
    shape = {"frames": options.frames, "dim": options.dim}
    names = options.names or (["all-pairs"] if any(shape.values()) else [])
    sizes = options.size or ["usual" if names else "small"]

    def rows_of(trials: Trials, count: int, device: str) -> Iterator[Row]:
        return run_feature(trials, count, device, options.rounds, check=device != "cpu")

    try:
        check_positive(rounds=options.rounds, sets=options.sets, **shape)
        for name in names:
            check_choice("a feature", name, FEATURES)
        chosen = {name: FEATURES[name] for name in names or FEATURES}
        report(chosen, rows_of, sizes, options.device, options.json, options.sets, **shape)
    except ValueError as error:
        parser.exit(1, f"Error: {error}\n")


if __name__ == "__main__":
    main()
