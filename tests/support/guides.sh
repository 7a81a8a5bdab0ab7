#!/usr/bin/env bash
# Sourced after lib.sh by the tests that run the manual.

# blocks PAGE LANGUAGE: the lines of its blocks in that language.
blocks() { awk -v language="$2" '/^```/ { inside = open ? 0 : $0 == "```" language; open = !open; next } inside' "$1"; }

# shows_its_text PAGE OUTPUT: a guide's commands must print each line that it shows as text.
shows_its_text() {
  local line
  while read -r line; do holds "$2" "$line"; done < <(blocks "$1" text)
}
