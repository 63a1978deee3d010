"""The parts of `bench.py`. Each module here is one, and has:

- a docstring, whose first line is its title;
- `add_options(options: argparse._ArgumentGroup) -> None`, for the paths of its peers and its sizes;
- `measure(options: argparse.Namespace, folder: Path) -> Iterable[ratios.Row]`, which works in an empty folder.
  `options.rounds` is None unless the user gave it.
"""
