#!/usr/bin/env python3
"""Write a man page for each command, from its --help.

usage: man_pages.py BIN_DIRECTORY MAN_DIRECTORY
"""
import os
import re
import subprocess
import sys
from pathlib import Path

# On a Torque site, qsub would be Torque's.
ENVIRONMENT = {**os.environ, "BERTH_SITE": "/dev/null"}


def output_of(command: list[str]) -> str:
    return subprocess.run(command, env=ENVIRONMENT, check=True, capture_output=True, text=True).stdout


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "\\(ga")


def entries_in(listing: str) -> list[tuple[str, str]]:
    """The options or verbs of a help text, each with its meaning."""
    return re.findall(r"^  (-\S+(?: -\S+)?(?: (?:[^a-z\s*]\S*|\S*\|\S*|none)(?= ))*|\S+) +(.*)$", listing, re.MULTILINE)


def write_pages(command: list[str], title: str, version: str, directory: Path) -> None:
    usage, summary, *listing, example = output_of([*command, "--help"]).strip().split("\n\n")
    entries = entries_in("".join(listing))
    verbs = [name for name, _ in entries if not name.startswith("-")]
    purpose = re.split(r"[.:](?:\s|$)", " ".join(summary.split()))[0]
    lines = [f'.TH "{title.upper()}" 1 "" "{version}" berth', ".SH NAME",
             f"{roff(title)} \\- {roff(purpose[0].lower() + purpose[1:])}",
             ".SH SYNOPSIS", roff(usage.removeprefix("usage: ")), ".SH DESCRIPTION", *map(roff, summary.splitlines())]
    if entries:
        lines.append(".SH COMMANDS" if verbs else ".SH OPTIONS")
    for name, meaning in entries:
        lines += [".TP", f"\\fB{roff(name)}\\fR", roff(meaning)]
    others = [f"{title}-{verb}" for verb in verbs] + ["berth"] * (title != "berth")
    lines += [".SH EXAMPLE", ".nf", roff(example.removeprefix("Example:").strip()), ".fi", ".SH SEE ALSO", ".nh", ".na",
              roff(", ".join(f"{other}(1)" for other in others) + ", and the manual in share/doc/berth.")]
    for verb in verbs:
        write_pages([*command, verb], f"{title}-{verb}", version, directory)
    (directory / f"{title}.1").write_text("\n".join(lines) + "\n")


def main(commands: Path, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    version = output_of([str(commands / "berth"), "--version"]).strip()
    for command in commands.iterdir():
        write_pages([str(command)], command.name, version, directory)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
