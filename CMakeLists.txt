cmake_minimum_required(VERSION 3.25)
project(berth VERSION 0.1.0 LANGUAGES C CXX)

option(BERTH_TESTS "Build the tests (needs doctest)" OFF)
option(BERTH_NO_SKIPS "Fail a test that would be skipped, such as one that needs root" OFF)
option(BERTH_WERROR "Treat compiler warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile a folder's files in batches, which more than halves a full build" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12 CACHE STRING "Files in each batch")
set(BERTH_SANITIZERS "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

# Debian's Slurm and MPI packages own the names qsub and mpirun.
if(CMAKE_INSTALL_PREFIX_INITIALIZED_TO_DEFAULT)
  set(CMAKE_INSTALL_PREFIX /opt/berth CACHE PATH "Where cmake --install puts berth" FORCE)
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wconversion -Wno-missing-field-initializers $<$<BOOL:${BERTH_WERROR}>:-Werror>)
# GCC 12 warns falsely of an overlap in "text" + std::string.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
if(BERTH_SANITIZERS)
  add_compile_options(-fsanitize=${BERTH_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${BERTH_SANITIZERS})
  # GCC would guard each of UBSan's own records as a global, and every start would register 50 MB of guards.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=asan-globals=0>)
endif()

# Every job starts berth twice, and loading shared libraries would be half the cost of each start.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_library(SQLite3_LIBRARY NAMES libsqlite3.a sqlite3)
find_package(SQLite3 REQUIRED)
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(ibverbs REQUIRED libibverbs)
pkg_check_modules(libdw REQUIRED libdw)
pkg_check_modules(pmix REQUIRED pmix>=4.2)

foreach(folder base resources maui_policy jdl tempdirs nodeagent managers pbs_mom_plugin launch queue runtime cli contrib)
  add_subdirectory(${folder})
endforeach()

if(BERTH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
