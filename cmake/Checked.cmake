# Builds for the checker (docs/checker.md), on the CPU back end.

# Without optimisation every access of the source is there to be seen, in its order.
# Reports need lines but no types, hence -g1. It must follow -gdwarf-4, which raises the level.
set(WARPBOOK_CHECKED_FLAGS -O0 -gdwarf-4 -g1 -fno-omit-frame-pointer -U_FORTIFY_SOURCE
    -fsanitize=thread,alignment,bounds -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  list(APPEND WARPBOOK_CHECKED_FLAGS -fsanitize-coverage=trace-pc,bb,no-prune
       -fno-sanitize=local-bounds -fno-sanitize-thread-func-entry-exit
       -mllvm -tsan-instrument-read-before-write -mllvm -tsan-distinguish-volatile)
else()
  list(APPEND WARPBOOK_CHECKED_FLAGS -fsanitize-coverage=trace-pc -Wno-tsan
       --param=tsan-instrument-func-entry-exit=0 --param=tsan-distinguish-volatile=1)
endif()

# No -fsanitize here: sim/check/hooks.cpp takes the place of the sanitizers' libraries.
set(WARPBOOK_CHECKED_WRAP_FLAGS memcpy memmove memset malloc calloc realloc free
    _Znwm _Znam _ZdlPv _ZdaPv _ZdlPvm)
list(TRANSFORM WARPBOOK_CHECKED_WRAP_FLAGS PREPEND -Wl,--wrap=)
set(WARPBOOK_CHECKED_LINK_FLAGS -Wl,--version-script=${PROJECT_SOURCE_DIR}/sim/check/private.map
    ${WARPBOOK_CHECKED_WRAP_FLAGS})

function(warpbook_add_checked_sources target)
  foreach(source IN LISTS ARGN)
    warpbook_mirror(${source} ".${target}.cpp" copy)
    target_sources(${target} PRIVATE ${copy})
  endforeach()
  # Taken one by one, the second -mllvm would be dropped as a repeat.
  string(REPLACE "-mllvm;" "SHELL:-mllvm " flags "${WARPBOOK_CHECKED_FLAGS}")
  target_compile_options(${target} PRIVATE ${flags})
  add_dependencies(${target} warpbook_mirrored_headers)
  target_include_directories(${target} BEFORE PRIVATE ${WARPBOOK_MIRROR})
endfunction()

# Adds LIBRARY_checked: the library's .cu files again. They take the place of the library's own.
function(warpbook_checked_library library)
  get_target_property(sources ${library} WARPBOOK_CUDA_SOURCES)
  add_library(${library}_checked OBJECT EXCLUDE_FROM_ALL)
  warpbook_add_checked_sources(${library}_checked ${sources})
  target_link_libraries(${library}_checked PUBLIC ${library})
endfunction()

# warpbook_checked_program(NAME [SOURCES file.cu...] [LIBRARIES target...]) adds the target
# NAME_checked, which builds bin/checked/NAME. Only a build with tests makes it unasked.
function(warpbook_checked_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_checked)
  set_target_properties(${name}_checked PROPERTIES OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/checked
    EXCLUDE_FROM_ALL $<NOT:$<BOOL:${WARPBOOK_TESTS}>>)
  warpbook_add_checked_sources(${name}_checked ${arg_SOURCES})
  target_link_options(${name}_checked PRIVATE ${WARPBOOK_CHECKED_LINK_FLAGS})
  target_link_libraries(${name}_checked PRIVATE warpbook_checker) # first, as it holds a simulator
  foreach(library IN LISTS arg_LIBRARIES)
    if(TARGET ${library}_checked)
      set(library ${library}_checked)
    endif()
    target_link_libraries(${name}_checked PRIVATE ${library})
  endforeach()
endfunction()

# Adds one archive that stands for all the libraries, with their checked kernels where they have any.
function(warpbook_checked_archive archive)
  add_library(${archive} STATIC)
  set_target_properties(${archive} PROPERTIES LINKER_LANGUAGE CXX)
  foreach(library IN LISTS ARGN)
    set(objects $<TARGET_OBJECTS:${library}>)
    if(TARGET ${library}_checked)
      set(objects "$<FILTER:${objects},EXCLUDE,[.]cu[.]cpp[.]o$>" $<TARGET_OBJECTS:${library}_checked>)
    endif()
    target_sources(${archive} PRIVATE ${objects})
  endforeach()
endfunction()
