set(share ${PROJECT_BINARY_DIR}/share)
add_custom_command(
  OUTPUT ${share}/man/man1/berth.1
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/man_pages.py ${PROJECT_BINARY_DIR}/bin ${share}/man/man1
  DEPENDS berth man_pages.py
  COMMENT "Generating the man pages")
# They are made from the commands' --help, which a cross build cannot run.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(man_pages ALL DEPENDS ${share}/man/man1/berth.1)
endif()
configure_file(completion.bash ${share}/berth/completion.bash COPYONLY)
configure_file(modulefile ${share}/modulefiles/berth COPYONLY)

# The build is laid out like an install, and its parts find each other by relative paths. The modes are not the
# build's, which depend on its umask.
set(runnable OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(DIRECTORY ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/include ${PROJECT_BINARY_DIR}/lib ${share}
  DESTINATION . COMPONENT berth REGEX "/(berth|berth-http|berth-show-network|blah/[^/]+|dash/source)$" PERMISSIONS ${runnable})
install(DIRECTORY ../examples DESTINATION share/berth COMPONENT berth PATTERN main-job PERMISSIONS ${runnable})
install(PROGRAMS ../stand-in-adapter DESTINATION share/berth COMPONENT berth)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/berth COMPONENT berth)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION share/doc/berth COMPONENT berth)

# Only the package has this. No other package has the name, and `berth shellenv` leads to the rest.
file(CREATE_LINK /opt/berth/bin/berth ${CMAKE_CURRENT_BINARY_DIR}/berth SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/berth DESTINATION /usr/bin COMPONENT link EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGING_INSTALL_PREFIX /opt/berth)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_PACKAGE_CONTACT "The berth project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "node placement, adapter sharing and MPI for PBS-style clusters")
set(CPACK_PACKAGE_DESCRIPTION "It has its own qsub and mpirun, which eval \"$(berth shellenv)\" selects.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/open_to_all.cmake)
set(CPACK_COMPONENTS_ALL berth link)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are run or loaded only when a job needs them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc, libc6-dev, libdw1 | libdw1t64, libfabric1, libhwloc15, libibverbs1, libpmix2 | libpmix2t64")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "environment-modules, g++, gfortran, libpsm-infinipath1, mpich, openssh-client")

set(CPACK_RPM_COMPONENT_INSTALL ON)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE Apache-2.0)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /opt)
# Enterprise Linux 7 cannot unpack zstd.
set(CPACK_RPM_COMPRESSION_TYPE gzip)
# berth's libraries have the names of MPICH's and Open MPI's, and must not stand in for those packages. So the package
# declares none of its libraries, and requires of the system only those that it does not bring.
set(CPACK_RPM_PACKAGE_AUTOPROV no)
set(BERTH_BUNDLED_LIBRARIES "" CACHE STRING "The libraries that build-archive puts in lib/bundled")
string(JOIN "|" own_libraries libberth libmpi ${BERTH_BUNDLED_LIBRARIES})
string(REPLACE "+" "[+]" own_libraries ${own_libraries})
string(JOIN "\n" CPACK_RPM_SPEC_MORE_DEFINE
  "%global __requires_exclude ^(${own_libraries})"
  "%global __requires_exclude_from /share/berth/(blah|examples)/"
  "%global __os_install_post %{nil}"
  "%global _build_id_links none")
include(CPack)
