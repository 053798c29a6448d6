# The CPU back end. Like CudaBackend.cmake, it defines the target warpbook_runtime and the function
# warpbook_sources(TARGET FILE...), which takes .cu and .cpp files alike.
#
# Two things in CUDA are not C++: <<<...>>> and __shared__. warpbook-rewrite replaces them in a
# mirror of every .cu and .cuh file, and the mirror comes first on the include path.

set(WARPBOOK_MIRROR ${PROJECT_BINARY_DIR}/rewritten)
add_subdirectory(sim)
include(Checked)

# Sets `result` to the mirrored copy of `source`, and adds the rule that makes it.
function(warpbook_mirror source suffix result)
  file(RELATIVE_PATH relative ${PROJECT_SOURCE_DIR} ${source})
  set(copy ${WARPBOOK_MIRROR}/${relative}${suffix})
  add_custom_command(
    OUTPUT ${copy}
    COMMAND warpbook-rewrite ${source} ${copy}
    DEPENDS warpbook-rewrite ${source}
    COMMENT "Rewriting ${relative}"
    VERBATIM)
  set(${result} ${copy} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE cuda_headers CONFIGURE_DEPENDS chapters/*.cuh kernels/*.cuh cli/*.cuh tests/*.cuh)
set(mirrored_headers)
foreach(header IN LISTS cuda_headers)
  warpbook_mirror(${header} "" copy)
  list(APPEND mirrored_headers ${copy})
endforeach()
add_custom_target(warpbook_mirrored_headers DEPENDS ${mirrored_headers})

add_library(warpbook_runtime INTERFACE)
target_include_directories(warpbook_runtime INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/warpbook>)
target_link_libraries(warpbook_runtime INTERFACE warpbook_sim)

function(warpbook_sources target)
  foreach(source IN LISTS ARGN)
    get_filename_component(source ${source} ABSOLUTE)
    if(source MATCHES "\\.cu$")
      set_property(TARGET ${target} APPEND PROPERTY WARPBOOK_CUDA_SOURCES ${source})
      warpbook_mirror(${source} ".cpp" source)
      add_dependencies(${target} warpbook_mirrored_headers)
      target_include_directories(${target} BEFORE PRIVATE ${WARPBOOK_MIRROR})
    endif()
    target_sources(${target} PRIVATE ${source})
  endforeach()
endfunction()
