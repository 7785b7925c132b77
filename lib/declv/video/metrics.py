"""How one video's predicted labels compare with its true ones, in memory linear in its length."""

from collections.abc import Sequence

import numpy as np

from declv.video.segments import Segments

OVERLAPS = (10, 25, 50)


def edit_distance(first: np.ndarray, second: np.ndarray) -> int:
    """Levenshtein's, a row at a time. A poor prediction has thousands of segments, too many for a loop in Python."""
    short, long = sorted((first, second), key=len)
    row = steps = np.arange(len(long) + 1)
    for item in short:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (long != item)))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def _pairs(lengths: np.ndarray) -> int:
    return int(lengths @ (lengths - 1)) // 2


def compare(gold_labels: np.ndarray, found_labels: np.ndarray, background: Sequence[int]) -> dict[str, float]:
    """The counts that are pooled over videos, and `edit` and `c_dis`, from 0 to 1, which are averaged."""
    frames, gold, found = len(gold_labels), Segments.of(gold_labels), Segments.of(found_labels)
    gold_actions, found_actions = (own.actions[~np.isin(own.actions, background)] for own in (gold, found))

    # The boundaries of both cut the video into pieces, each the whole overlap of one true and one found segment.
    cuts = np.union1d(gold.starts, found.starts)
    overlaps = np.diff(cuts, append=frames)
    in_gold, in_found = (np.searchsorted(own.starts, cuts, "right") - 1 for own in (gold, found))
    right = gold_labels[cuts] == found_labels[cuts]
    iou = overlaps / (gold.lengths[in_gold] + found.lengths[in_found] - overlaps)
    iou *= right & ~np.isin(gold_labels[cuts], background)

    # A found segment claims the true one that it overlaps best, the earliest on a tie. Only one claim on it counts.
    order = np.lexsort((-iou, in_found))
    claims = order[np.unique(in_found[order], return_index=True)[1]]

    # C and its estimate differ for two frames exactly if one of them, and not the other, has both in one segment.
    differing = _pairs(gold.lengths) + _pairs(found.lengths) - 2 * _pairs(overlaps)
    return {
        "frames": frames,
        "right_frames": int(overlaps[right].sum()),
        "gold_segments": len(gold_actions),
        "found_segments": len(found_actions),
        **{f"hits_{k}": len(np.unique(in_gold[claims][iou[claims] >= k / 100])) for k in OVERLAPS},
        "edit": 1 - edit_distance(gold_actions, found_actions) / max(len(gold_actions), len(found_actions), 1),
        "c_dis": differing / frames**2,
    }
