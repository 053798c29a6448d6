# Reading headers is half of what a typical file costs g++, so the common ones are compiled once.
# This file is included last. It sorts all targets into groups that can share one of the headers in
# precompiled/, so no target has to ask. -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON turns it off.

# Clang refuses a header for slighter differences in flags, and ccache caches no file that uses one.
if(CMAKE_DISABLE_PRECOMPILE_HEADERS OR CMAKE_CXX_COMPILER_LAUNCHER
   OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  return()
endif()

set(fewest_sources 6) # a smaller group would not win back the header's own compilation

# What each header needs for its includes to be found.
set(libraries_of_standard)
set(libraries_of_chapters warpbook_common)
set(libraries_of_tools fmt::fmt)
set(libraries_of_tests warpbook_test_support)

function(targets_below folder result)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    targets_below(${child} more)
    list(APPEND targets ${more})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

function(header_for target result)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  if(folder STREQUAL "${PROJECT_SOURCE_DIR}/chapters")
    set(${result} chapters PARENT_SCOPE)
  elseif(libraries MATCHES "warpbook_test_support|warpbook_kernel_harness")
    set(${result} tests PARENT_SCOPE)
  elseif("fmt::fmt" IN_LIST libraries)
    set(${result} tools PARENT_SCOPE)
  else()
    set(${result} standard PARENT_SCOPE)
  endif()
endfunction()

# The flags that must be the same for a precompiled header and for the files that use it.
function(flags_of target result)
  get_property(flags TARGET ${target} PROPERTY COMPILE_OPTIONS)
  get_target_property(type ${target} TYPE)
  get_target_property(position_independent ${target} POSITION_INDEPENDENT_CODE)
  if(position_independent AND type STREQUAL "EXECUTABLE")
    list(APPEND flags -fPIE)
  elseif(position_independent)
    list(APPEND flags -fPIC)
  endif()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

# Adds a target of one empty file, whose precompiled header the given targets borrow.
function(share_header lender header flags)
  set(empty ${PROJECT_BINARY_DIR}/empty.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(${lender} OBJECT EXCLUDE_FROM_ALL ${empty})
  set_target_properties(${lender} PROPERTIES COMPILE_OPTIONS "${flags}" POSITION_INDEPENDENT_CODE OFF)
  target_link_libraries(${lender} PRIVATE ${libraries_of_${header}})
  target_precompile_headers(${lender} PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompiled/${header}.hpp>)
  foreach(target IN LISTS ARGN)
    target_precompile_headers(${target} REUSE_FROM ${lender})
  endforeach()
endfunction()

set(groups)
targets_below(${PROJECT_SOURCE_DIR} targets)
foreach(target IN LISTS targets)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$") # nvcc has no precompiled headers
  if(NOT sources)
    continue()
  endif()
  header_for(${target} header)
  flags_of(${target} flags)
  string(MD5 digest "${flags}")
  string(SUBSTRING ${digest} 0 6 digest)
  set(group precompiled_${header}_${digest})
  list(APPEND groups ${group})
  set(${group}_header ${header})
  set(${group}_flags ${flags})
  list(APPEND ${group}_targets ${target})
  list(APPEND ${group}_sources ${sources})
endforeach()

list(REMOVE_DUPLICATES groups)
foreach(group IN LISTS groups)
  list(LENGTH ${group}_sources count)
  if(count GREATER_EQUAL fewest_sources)
    share_header(${group} ${${group}_header} "${${group}_flags}" ${${group}_targets})
  endif()
endforeach()
