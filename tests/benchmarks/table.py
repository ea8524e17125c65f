"""Markdown tables of two sides' times."""

import statistics


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= 0.9995 * scale:  # what rounds to 1 at three digits
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def header(*titles):
    row(*titles)
    row(*["---"] * len(titles))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def take_turns(rounds, ours, peer):
    """Each side's list of results. Going first alternates, so that drift favours neither."""
    results = {ours: [], peer: []}
    for turn in range(rounds):
        for side in (ours, peer) if turn % 2 == 0 else (peer, ours):
            results[side].append(side())
    return results[ours], results[peer]


def time_row(name, ours, peer, *more):
    """Prints the medians of two lists of seconds, and returns how many times faster we are."""
    ours, peer = statistics.median(ours), statistics.median(peer)
    row(name, duration(ours), duration(peer), f"{peer / ours:.2f}×", *more)
    return peer / ours
