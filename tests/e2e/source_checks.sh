#!/usr/bin/env bash
# The checks of includes and of compiling alone pass a clean tree, and name each kind of fault.
# shellcheck source=tests/e2e/lib.sh
source "$(dirname "$0")/lib.sh"

mkdir -p low middle/inner top
printf 'low:\nmiddle: low\nmiddle/inner: middle\ntop: middle\n' >layers
check() { "$source_dir/.ci/check_includes.py" layers "$@"; }

printf '#include <top>\n#include <sys/types.h>\n#include "low/a.hpp"\n#include "middle/a.hpp"\n#include "top/a.hpp"\n' >top/a.cpp
check top/a.cpp
for line in '"top/a.hpp"' '<top/a.hpp>' '"../top/a.hpp"' '"middle/inner/a.hpp"' '"middle/../top/a.hpp"'; do
  printf '\n#include %s\n' "$line" >middle/a.cpp
  exits 1 'middle/a.cpp:2: middle may not include' check middle/a.cpp
done
touch unlisted.cpp
exits 1 'its folder has no line in layers' check unlisted.cpp
printf 'low: top\ntop: low\n' >layers
exits 1 'layers:1: top is not listed above low' check top/a.cpp

mkdir -p build/Unity
printf '#include <vector>\n' >low/first.cpp
printf 'std::vector<int> numbers;\n' | tee low/second.cpp >low/lone.hpp
printf '#include "%s"\n' "$PWD"/low/{first,second}.cpp >build/Unity/all.cxx
jq -n --arg file "$PWD/build/Unity/all.cxx" '[{file: $file, command: "c++ -o all.o -c \($file)"}]' >build/compile_commands.json
alone() { "$source_dir/.ci/compile_alone.py" build "$@"; }
alone low/first.cpp
exits 1 "do not compile alone: $(realpath low/second.cpp), $(realpath low/lone.hpp)" alone low/{first.cpp,second.cpp,lone.hpp}
exits 1 'no target builds' alone top/a.cpp

# A header that many files share is precompiled, but not for a file that fails to include it.
printf '#pragma once\n#include <vector>\n' >low/shared.hpp
for number in {1..5}; do printf '#include "low/shared.hpp"\nstd::vector<int> own%s;\n' "$number" >"low/user$number.cpp"; done
printf '#include "%s"\n' "$PWD"/low/{user{1..5},second}.cpp >build/Unity/all.cxx
sed -i "s|c++ |c++ -I$PWD |" build/compile_commands.json
exits 1 "do not compile alone: $(realpath low/second.cpp)" alone low/user{1..5}.cpp low/{second.cpp,shared.hpp}
alone low/user{1..5}.cpp low/shared.hpp
