file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
add_library(berth_cli STATIC ${sources})
target_link_libraries(berth_cli PUBLIC berth_queue berth_launch berth_jdl berth_pbs_mom_plugin PRIVATE Boost::program_options)
target_compile_definitions(berth_cli PUBLIC BERTH_VERSION="${PROJECT_VERSION}")

# One program, which goes by the name that it is called by.
add_executable(berth main.cpp)
target_link_libraries(berth PRIVATE berth_cli)
if(BERTH_SANITIZERS)
  # Relocating the sanitizers' records would be most of each start.
  target_link_options(berth PRIVATE -no-pie)
elseif(Boost_USE_STATIC_LIBS)
  target_link_options(berth PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
endif()
set_target_properties(berth PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
foreach(name
    pbsdsh pbsnodes qalter qdel qhold qmove qorder qrerun qrls qrun qselect qsig qstat qsub
    qdisable qenable qmgr qstart qstop tracejob
    checknode diagnose runjob setspri showbf showconfig showstats
    canceljob checkjob msub releaseres setres showq showres showstart
    bsub mpic++ mpicc mpicc_abi mpicxx mpicxx_abi mpiexec mpif77 mpif90 mpifort mpirun mpirun.lsf
    oshc++ oshcc oshrun)
  add_custom_command(TARGET berth POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink berth ${PROJECT_BINARY_DIR}/bin/${name})
endforeach()
add_custom_command(TARGET berth POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/lib
  COMMAND ${CMAKE_COMMAND} -E create_symlink ../bin/berth ${PROJECT_BINARY_DIR}/lib/tmrsh)

add_executable(berth-http status/http_main.cpp)
target_link_libraries(berth-http PRIVATE berth_queue ${httplib_target})
set_target_properties(berth-http PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
