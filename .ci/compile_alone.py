#!/usr/bin/env python3
"""Check that each file compiles alone, which a build in batches does not show.

usage: compile_alone.py BUILD_DIRECTORY FILE...
In a batch, a file can lean on what an earlier one has included. Each file is parsed here by itself, with the
options of its batch. The build must be complete, because some headers are generated.
"""
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

QUOTED_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
FIRST_INCLUDE = re.compile(r'^#include [<"](.+)[>"]', re.MULTILINE)


def read_commands(build: Path) -> dict[Path, list[str]]:
    """Return the compiler and its options for each source file, without the input and the output."""
    commands: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        file = Path(entry["file"])
        sources = QUOTED_INCLUDE.findall(file.read_text()) if file.parent.name == "Unity" else [file]
        for source in sources:
            commands.setdefault(Path(source), words[:words.index("-o")])
    return commands


def first_include(source: Path) -> Path | None:
    match = FIRST_INCLUDE.search(source.read_text())
    return Path(match[1]).resolve() if match else None


def command_for_header(header: Path, commands: dict[Path, list[str]]) -> list[str]:
    """A header takes the options of a C++ file in the nearest folder that has one, if possible one that includes it."""
    sources = [source for source in commands if source.suffix == ".cpp"]
    folder = next(folder for folder in header.parents if any(source.is_relative_to(folder) for source in sources))
    near = [source for source in sources if source.is_relative_to(folder)]
    return commands[next((source for source in near if f'{header.name}"' in source.read_text()), near[0])]


def compiles(file: Path, command: list[str]) -> bool:
    # A header is included, since the compiler warns of "#pragma once" in a main file.
    operands = ["-include", str(file), "-x", "c++", os.devnull] if file.suffix == ".hpp" else [str(file)]
    return subprocess.run([*command, "-O0", "-fsyntax-only", *operands], check=False).returncode == 0


def main(build: Path, files: list[Path]) -> None:
    commands = read_commands(build)
    sources = [file for file in files if file.suffix != ".hpp"]
    if unbuilt := [str(source) for source in sources if source not in commands]:
        sys.exit("no target builds " + ", ".join(unbuilt))
    # A header that a source includes before all others is checked along with that source.
    covered = {first_include(source) for source in sources}
    jobs = {source: commands[source] for source in sources}
    jobs |= {file: command_for_header(file, commands) for file in files if file not in jobs and file not in covered}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(compiles, jobs, jobs.values()))
    if failed := [str(file) for file, passed in zip(jobs, results) if not passed]:
        sys.exit("these files do not compile alone: " + ", ".join(failed))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [Path(argument).resolve() for argument in sys.argv[2:]])
