"""What a mode that passes each call on adds to it, beside one boxed call of libtorch's."""

import argparse
import statistics

import operators
import table


def compare(options):
    def only(pattern):
        return argparse.Namespace(**{**vars(options), "filter": pattern})

    ours, peer = table.take_turns(
        options.rounds,
        lambda: operators.time_cases("opdock_cases", "modes", only(".")),
        lambda: operators.time_cases("libtorch_cases", "call", only("boxed")),
    )
    boxed = statistics.median(turn["boxed"] for turn in peer)
    table.header("Work", "No mode", "One mode adds", "A second adds", "libtorch's boxed call")
    for work in dict.fromkeys(name.rpartition(".")[0] for name in ours[0]):
        none, one, two = (statistics.median(turn[f"{work}.{n}"] for turn in ours) for n in range(3))
        table.row(work, *map(table.duration, (none, one - none, two - one, boxed)))
