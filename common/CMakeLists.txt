# Header-only, so that nvcc alone builds a chapter's program.
add_library(warpbook_common INTERFACE)
target_link_libraries(warpbook_common INTERFACE warpbook_runtime)

if(NOT WARPBOOK_KERNELS_ONLY)
  add_subdirectory(io)
  add_subdirectory(trial)
endif()
