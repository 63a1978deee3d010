"""Arranging ranks in a grid."""

from collections.abc import Iterator


def factorings(number: int, factors: int, least: int = 1) -> Iterator[tuple[int, ...]]:
    """Each way to write it as a product of so many factors, in rising order."""
    if factors <= 1:
        yield (number,)
        return
    for first in range(least, round(number ** (1 / factors)) + 1):
        if number % first == 0 and first**factors <= number:
            yield from ((first, *rest) for rest in factorings(number // first, factors - 1, first))


def process_grid(ranks: int, dimensions: int) -> list[int]:
    """Factors that are close to each other, largest first."""
    return [*reversed(min(factorings(ranks, dimensions), key=lambda grid: (grid[-1] / grid[0], sum(grid))))]
