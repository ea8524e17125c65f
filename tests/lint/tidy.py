"""Runs clang-tidy on each source file that has changed since it last passed.

A file has changed if its text, that of a header which it includes, its flags, the checks or
clang-tidy's version has. Paths count from the checkout, so another clone shares the results.

usage: tidy.py CLANG_TIDY BUILD_FOLDER CACHE_FOLDER
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# GCC has these and Clang does not.
GCC_FLAGS = {"-fno-tree-loop-distribute-patterns"}


def output_of(command, folder=ROOT):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def digest_of(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def fingerprint(entry, command, settings):
    rule = output_of([*command, "-M", entry["file"]], entry["directory"])
    files = shlex.split(rule.replace("\\\n", " "))[1:]
    digests = [digest_of(Path(entry["directory"], file)) for file in files]
    text = "\n".join([settings, *command, entry["file"], *digests]).replace(str(ROOT), "")
    return hashlib.sha256(text.encode()).hexdigest()


def check(entry, tidy, cache, settings):
    command = shlex.split(entry["command"])
    command = command[: command.index("-o")]
    passed = cache / fingerprint(entry, command, settings)
    if passed.exists():
        return True
    compiler = Path(command[0])
    flags = [flag for flag in command[1:] if flag not in GCC_FLAGS]
    # The compiler's own standard library, not the system's.
    runtime = Path(output_of([compiler, "-print-libgcc-file-name"]).strip()).parent
    flags += [f"--gcc-install-dir={runtime}"]
    flags += [f"--sysroot={output_of([compiler, '-print-sysroot']).strip()}"]
    result = subprocess.run(
        [tidy, "--quiet", entry["file"], "--", *flags],
        cwd=entry["directory"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if result.returncode != 0:
        print(result.stdout, flush=True)
        return False
    passed.touch()
    return True


def main():
    tidy, build, cache = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    settings = "\n".join(
        [
            output_of([tidy, "--version"]),
            *(digest_of(file) for file in (ROOT / ".clang-tidy", Path(__file__))),
        ]
    )
    entries = json.loads((build / "compile_commands.json").read_text())
    sources = {e["file"]: e for e in reversed(entries) if not Path(e["file"]).is_relative_to(build)}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda e: check(e, tidy, cache, settings), sources.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
