# What `cmake --install` and CPack lay out (docs/install.md). The folders have fixed names, since
# cli/paths.cpp finds them from the program's own place.

include(CMakePackageConfigHelpers)

# The library

set(exported warpbook_all_kernels warpbook_common warpbook_runtime)
set(header_folders common kernels)
set_target_properties(warpbook_all_kernels PROPERTIES EXPORT_NAME kernels)
set_target_properties(warpbook_runtime PROPERTIES EXPORT_NAME runtime)

if(NOT WARPBOOK_KERNELS_ONLY)
  list(APPEND exported warpbook_io)
  list(APPEND header_folders nn)
  foreach(part nn tuning io)
    set_target_properties(warpbook_${part} PROPERTIES EXPORT_NAME ${part})
  endforeach()
  warpbook_install_third_party(warpbook_io ${WARPBOOK_FORMAT_LIBRARIES} nlohmann_json::nlohmann_json)
  warpbook_install_third_party(warpbook_tuning fmt::fmt)
endif()

if(WARPBOOK_BACKEND STREQUAL "cpu")
  list(APPEND exported warpbook_sim warpbook_sim_headers warpbook-rewrite)
  list(APPEND header_folders sim)
  set_target_properties(warpbook-rewrite PROPERTIES EXPORT_NAME rewrite)
  warpbook_install_third_party(warpbook_sim Boost::context)
endif()

# Takes the arguments of install(TARGETS) after the list of targets.
function(warpbook_install_targets targets)
  set_target_properties(${targets} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  if(BUILD_SHARED_LIBS)
    set_target_properties(${targets} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  endif()
  install(TARGETS ${targets} ${ARGN}
          RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib)
endfunction()

warpbook_install_targets("${compiled_parts};${exported}" EXPORT warpbook)
install(DIRECTORY ${header_folders} DESTINATION include/warpbook
        FILES_MATCHING REGEX "\\.(h|hpp|cuh|map)$")
if(WARPBOOK_BACKEND STREQUAL "cpu") # some of these have no extension
  install(DIRECTORY ${PROJECT_BINARY_DIR}/sim/unsimulated DESTINATION include/warpbook/sim)
endif()
install(FILES LICENSE DESTINATION share/doc/warpbook)

set(package ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/package/warpbookConfig.cmake.in ${package}/warpbookConfig.cmake @ONLY)
write_basic_package_version_file(${package}/warpbookConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${package}/warpbookConfig.cmake ${package}/warpbookConfigVersion.cmake
              cmake/package/CudaSources.cmake DESTINATION lib/cmake/warpbook)
install(EXPORT warpbook NAMESPACE warpbook:: FILE warpbookTargets.cmake DESTINATION lib/cmake/warpbook)

if(NOT WARPBOOK_PROGRAMS)
  return()
endif()

# The command and the book

set(for_the_command warpbook)
if(WARPBOOK_BACKEND STREQUAL "cpu")
  list(APPEND for_the_command warpbook-exercises warpbook_harness warpbook_checker warpbook_checked)
  install(DIRECTORY exercises/harness DESTINATION include/warpbook/exercises)
endif()
warpbook_install_targets("${for_the_command}")
install(DIRECTORY chapters exercises docs data DESTINATION share/warpbook
        REGEX "/(CMakeLists\\.txt|harness|__pycache__)$" EXCLUDE)
install(DIRECTORY scripts DESTINATION share/warpbook USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)
install(FILES CONTRIBUTING.md DESTINATION share/warpbook)

# By this name an installation of the other back end finds it. See cli/hand_over.cpp.
file(CREATE_LINK warpbook ${package}/warpbook-${WARPBOOK_BACKEND} SYMBOLIC)
install(FILES ${package}/warpbook-${WARPBOOK_BACKEND} DESTINATION bin)

# Enough to install, without the chapters' programs and the tests.
add_custom_target(installable)
add_dependencies(installable ${compiled_parts} ${for_the_command})

# The archive

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME
    warpbook-${PROJECT_VERSION}-${WARPBOOK_BACKEND}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_SOURCE_GENERATOR "") # git archive does that
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
