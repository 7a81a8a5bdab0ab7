#!/usr/bin/env python3
"""Check that each file compiles alone, which a build in batches does not show.

usage: compile_alone.py BUILD_DIRECTORY FILE...
In a batch, a file can lean on what an earlier one has included. Each file is parsed here by itself, with the
options of its batch, and by clang, which takes half as long as GCC. The build must be complete, because
some headers are generated.

Most of that time would go on reading the same headers. So files that include the same costly header share a
precompiled copy of it. A file gets only a header that it includes anyway, which therefore hides nothing.
"""
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

QUOTED_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
LIBRARY_INCLUDE = re.compile(r"^#include <(.+)>", re.MULTILINE)
# Precompiling a header takes about as long as reading it this many times.
PRECOMPILING_COST = 2

Command = tuple[str, ...]


@dataclass(frozen=True)
class Task:
    command: Command
    precompiled: Path | None
    files: list[Path]


def read_commands(build: Path) -> dict[Path, Command]:
    """Return the compiler and its options for each source file, without the input and the output."""
    commands: dict[Path, Command] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        file = Path(entry["file"])
        sources = QUOTED_INCLUDE.findall(file.read_text()) if file.parent.name == "Unity" else [file]
        compiler = "clang" if file.suffix == ".c" else "clang++"
        for source in sources:
            # The build has looked for warnings already.
            commands.setdefault(Path(source), (compiler, *words[1:words.index("-o")], "-O0", "-w"))
    return commands


def command_for_header(header: Path, commands: dict[Path, Command]) -> Command:
    """A header takes the options of a C++ file in the nearest folder that has one, if possible one that includes it."""
    sources = [source for source in commands if source.suffix == ".cpp"]
    folder = next(folder for folder in header.parents if any(source.is_relative_to(folder) for source in sources))
    near = [source for source in sources if source.is_relative_to(folder)]
    return commands[next((source for source in near if f'{header.name}"' in source.read_text()), near[0])]


@functools.cache
def headers_in(file: Path, command: Command) -> frozenset[Path]:
    """Return the project's C++ headers that the file includes, directly or not. A header counts as including itself."""
    folders = [Path(word[2:]) for word in command if word.startswith("-I")]
    found = {file} if file.suffix == ".hpp" else set()
    for name in QUOTED_INCLUDE.findall(file.read_text()):
        if included := next((folder / name for folder in folders if (folder / name).exists()), None):
            found |= headers_in(included, command)
    return frozenset(found)


@functools.cache
def cost_of(header: Path, command: Command) -> int:
    """Estimate how long the header takes to read. A library with a folder of its own, such as Boost, is costly."""
    headers = headers_in(header, command)
    libraries = {name for each in headers for name in LIBRARY_INCLUDE.findall(each.read_text())}
    return len(headers) + sum(8 if "/" in name and not name.startswith("sys/") else 2 for name in libraries)


def plan(command: Command, files: list[Path]) -> list[Task]:
    """Choose headers to precompile, each time the one that saves the most, until none saves anything."""
    users: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        for header in headers_in(file, command):
            users[header].append(file)
    chosen: dict[Path, Path] = {}

    def gain(header: Path, file: Path) -> int:
        return max(cost_of(header, command) - (cost_of(chosen[file], command) if file in chosen else 0), 0)

    def saving(header: Path) -> int:
        return sum(gain(header, file) for file in users[header]) - PRECOMPILING_COST * cost_of(header, command)

    while users and saving(best := max(sorted(users), key=saving)) > 0:
        chosen |= {file: best for file in users[best] if gain(best, file) > 0}
    return [*(Task(command, header, [file for file in chosen if chosen[file] == header])
              for header in set(chosen.values())),
            *(Task(command, None, [file]) for file in files if file not in chosen)]


def failures_in(task: Task) -> list[Path]:
    # A header is included, since "#pragma once" has no effect in a main file.
    def operands(file: Path) -> list[str]:
        return ["-include", str(file), "-x", "c++", os.devnull] if file.suffix == ".hpp" else [str(file)]

    with tempfile.TemporaryDirectory() as folder:
        command = [*task.command, "-fsyntax-only"]
        if task.precompiled:
            wrapper = Path(folder, "precompiled.hpp")
            wrapper.write_text(f'#include "{task.precompiled}"\n')
            precompiled = wrapper.with_suffix(".pch")
            # If this fails, each file reads the header itself, and shows the error.
            if subprocess.run([*task.command, "-fpch-instantiate-templates", wrapper, "-o", precompiled],
                              check=False, capture_output=True).returncode == 0:
                command += ["-include-pch", str(precompiled)]
        return [file for file in task.files if subprocess.run([*command, *operands(file)], check=False).returncode != 0]


def main(build: Path, files: list[Path]) -> None:
    commands = read_commands(build)
    if unbuilt := [str(file) for file in files if file.suffix != ".hpp" and file not in commands]:
        sys.exit("no target builds " + ", ".join(unbuilt))
    by_command: dict[Command, list[Path]] = defaultdict(list)
    for file in files:
        by_command[commands.get(file) or command_for_header(file, commands)].append(file)
    tasks = [task for command, alike in by_command.items() for task in plan(command, alike)]
    # The longest go first, so that no core is left idle at the end.
    tasks.sort(key=lambda task: -len(task.files))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = {file for failures in pool.map(failures_in, tasks) for file in failures}
    if failed:
        sys.exit("these files do not compile alone: " + ", ".join(str(file) for file in files if file in failed))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), [Path(argument).resolve() for argument in sys.argv[2:]])
