"""Histograms and scatter plots of a list's numbers."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

from memdesk.index.parsing import quoted
from memdesk.views.pages import Bin, Plot, Point

_MOST_POINTS, _EXTREMES = 2000, 100
# Take the range that holds the middle 80% of the numbers. An outlier lies more than this many such ranges outside it.
_FAR = 3


def scatter_of(points: Sequence[Point]) -> Plot:
    """Of very many points, it keeps the extremes and a sample."""
    by_axis = [sorted(points, key=attrgetter(axis)) for axis in ("across", "up")]
    extremes = [point for ranked in by_axis for point in (*ranked[:_EXTREMES], *ranked[-_EXTREMES:])]
    return Plot(list(dict.fromkeys([*points[:: len(points) // _MOST_POINTS + 1], *extremes])), [], len(points))


def histogram_of(name: str, numbers: Sequence[float], most: int) -> Plot:
    ranked = sorted(numbers)
    usual, bins = _without_outliers(ranked), bins_of(ranked, most)
    filters = [filter_for_bin(name, each, each is bins[-1]) for each in bins]
    usual_range = (usual[0], usual[-1]) if len(usual) < len(ranked) else None
    return Plot([], bins, len(ranked), filters=filters, usual_range=usual_range, outliers=len(ranked) - len(usual))


def bins_of(numbers: Sequence[float], most: int) -> list[Bin]:
    """The bins that are not empty. The usual numbers get `most`, and the outliers one more on each side."""
    if not numbers:
        return []
    ranked = sorted(numbers)
    usual = _without_outliers(ranked)
    edges = _round_edges(usual[0], usual[-1], most)
    if ranked[0] < edges[0]:
        edges.insert(0, ranked[0])
    if ranked[-1] > edges[-1]:
        edges.append(ranked[-1])
    counts = Counter(min(len(edges) - 1, max(1, bisect_right(edges, number))) for number in ranked)
    return [Bin(edges[n - 1], edges[n], count) for n, count in sorted(counts.items())]


def _without_outliers(ranked: list[float]) -> list[float]:
    tenth = len(ranked) // 10
    if not tenth or ranked[tenth] == ranked[-1 - tenth]:
        return ranked
    low, high = ranked[tenth], ranked[-1 - tenth]
    reach = _FAR * (high - low)
    return ranked[bisect_left(ranked, low - reach) : bisect_right(ranked, high + reach)]


def _round_edges(low: float, high: float, bins: int) -> list[float]:
    """Round numbers, so that the filter which a bar stands for is short and counts the same rows."""
    width = high / bins - low / bins or 1
    edges = [low + number * width for number in range(bins + 1)]
    edges[0] -= width / 10  # so that rounding leaves out neither end
    edges[-1] += width / 10
    digits = 1 - math.floor(math.log10(width))
    return [round(edge, digits) for edge in edges]


def filter_for_bin(name: str, chosen: Bin, is_last: bool) -> str:
    """The last bar also holds what its rounded edge would leave out."""
    return f"{quoted(name)} >= {chosen.low!r}" if is_last else f"{chosen.low!r} <= {quoted(name)} < {chosen.high!r}"
