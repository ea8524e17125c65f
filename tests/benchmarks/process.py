"""Starting a process, compiling a plugin, and the size of the core."""

import json
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import table


def run(command, folder=None):
    """The command's time in seconds, and what it printed."""
    start = time.perf_counter()
    output = subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    return time.perf_counter() - start, output


def compare_starts(options):
    folder = options.build / "tests" / "benchmarks"
    ours, peer = table.take_turns(
        4 * options.rounds,
        lambda: run([folder / "opdock_start"]),
        lambda: run([folder / "libtorch_start"]),
    )
    table.time_row("start and add", *([seconds for seconds, _ in side] for side in (ours, peer)))
    ours, peer = (statistics.median(int(kib) for _, kib in side) / 1024 for side in (ours, peer))
    table.row("its peak memory", f"{ours:.1f} MiB", f"{peer:.1f} MiB", f"{peer / ours:.2f}×")


def compile_command(build, side, output):
    """The build's own command for a side's one-kernel plugin, which has no compiler cache in it."""
    entries = json.loads((build / "compile_commands.json").read_text())
    entry = next(e for e in entries if e["file"].endswith(f"/{side}/one_kernel.cpp"))
    command = shlex.split(entry["command"])
    command[command.index("-o") + 1] = output
    command[command.index("-c")] = "-shared"
    return command, entry["directory"]


def compare_compiles(options, scratch):
    ours, peer = table.take_turns(
        options.rounds,
        lambda: run(*compile_command(options.build, "opdock", scratch / "plugin.so"))[0],
        lambda: run(*compile_command(options.build, "libtorch", scratch / "plugin.so"))[0],
    )
    table.time_row("compile a one-kernel plugin", ours, peer)


def stripped_size(build, library, scratch):
    cache = (build / "CMakeCache.txt").read_text().splitlines()
    strip = next(line.partition("=")[2] for line in cache if line.startswith("CMAKE_STRIP:"))
    run([strip, "-o", scratch / library, build / "lib" / library])
    return (scratch / library).stat().st_size


def compare(options):
    table.header("Work", "Opdock", "libtorch", "Ratio")
    compare_starts(options)
    with tempfile.TemporaryDirectory() as scratch:
        compare_compiles(options, Path(scratch))
        for library in ("libopdock_core.so", "libopdock_ops.so"):
            size = stripped_size(options.build, library, Path(scratch))
            table.row(f"{library}, stripped", f"{size / 1000:.0f} KB", "", "")
