#!/usr/bin/env python3
"""Check each #include of berth's own headers against the table of who may include whom.

usage: check_includes.py TABLE FILE...
Run it in the top folder. Linking cannot do this check: it sees neither headers nor subfolders.
"""
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def read_table(table: Path) -> dict[str, set[str]]:
    """Return everything that each folder may include, directly or through another."""
    allowed: dict[str, set[str]] = {}
    for number, line in enumerate(table.read_text().splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        folder, _, names = line.partition(":")
        if folder in allowed:
            sys.exit(f"{table}:{number}: {folder} is listed twice. Merge its lines.")
        reachable = {folder}
        for name in names.split():
            if name not in allowed:
                sys.exit(f"{table}:{number}: {name} is not listed above {folder}. Move it up, or break the cycle.")
            reachable |= allowed[name]
        allowed[folder] = reachable
    return allowed


def faults_in(file: str, allowed: dict[str, set[str]], table: Path) -> Iterator[str]:
    folder = file if file in allowed else str(PurePosixPath(file).parent)
    if folder not in allowed:
        yield f"{file}: its folder has no line in {table}. Add one."
        return
    top_folders = {PurePosixPath(name).parts[0] for name in allowed}
    for number, line in enumerate(Path(file).read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        bracket, header = match.groups()
        path = PurePosixPath(header)
        is_library_header = bracket == "<" and (len(path.parts) == 1 or path.parts[0] not in top_folders)
        if not is_library_header and not {header, str(path.parent)} & allowed[folder]:
            yield (f"{file}:{number}: {folder} may not include {header}. Name a header by its path from the top "
                   f"folder, and see {table} for what each folder may use.")


def main(table: Path, files: list[str]) -> None:
    allowed = read_table(table)
    if faults := [fault for file in files for fault in faults_in(file, allowed, table)]:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
