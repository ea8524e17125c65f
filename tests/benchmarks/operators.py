"""The Google Benchmark cases, which both sides build from one source."""

import json
import os
import statistics
import subprocess

import table


def time_cases(program, part, options):
    environment = dict(os.environ)
    if part != "large":
        environment["OMP_NUM_THREADS"] = "1"
    command = [
        options.build / "tests" / "benchmarks" / program,
        f"--benchmark_filter=^{part}/.*({options.filter})",
        f"--benchmark_min_time={options.seconds}s",
        "--benchmark_format=json",
    ]
    text = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout
    cases = json.loads(text)["benchmarks"] if text.strip() else []
    return {case["name"].split("/")[1]: case["real_time"] * 1e-9 for case in cases}


def compare(part, options):
    ours, peer = table.take_turns(
        options.rounds,
        lambda: time_cases("opdock_cases", part, options),
        lambda: time_cases("libtorch_cases", part, options),
    )
    if not ours[0]:
        print("No case matches.")
        return
    table.header("Work", "Opdock", "libtorch", "Ratio")
    ratios = {
        name: table.time_row(name, [turn[name] for turn in ours], [turn[name] for turn in peer])
        for name in ours[0]
    }
    mean = statistics.geometric_mean(ratios.values())
    worst = min(ratios, key=ratios.get)
    print(f"\nGeometric mean {mean:.2f}×. The lowest is {worst}, at {ratios[worst]:.2f}×.")
