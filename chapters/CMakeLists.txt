# Each .cu file in a chapter's folder is a program, and each program is a test.
# Each one in its bugs/ is a bug lab, which is tested against chapters/labs.json.
file(GLOB sources CONFIGURE_DEPENDS */*.cu */bugs/*.cu)
add_custom_target(chapters)

# For CI, which runs no CUDA program: all of nvcc's own passes, with -E to stop short of the host
# compiler's. The CPU build compiles the same host code.
if(WARPBOOK_BACKEND STREQUAL "cuda")
  add_library(chapters_device_code OBJECT EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(chapters_device_code PRIVATE warpbook_common)
  target_compile_options(chapters_device_code PRIVATE -Xcompiler=-E)
endif()

# Most programs need only headers. One that includes a compiled part of the project is linked to it.
function(link_if_included program source header_pattern library)
  file(STRINGS ${source} includes REGEX "^#include \"${header_pattern}")
  if(includes)
    target_link_libraries(${program} PRIVATE ${library})
  endif()
endfunction()

# The checker would take many seconds over these programs' default sizes.
foreach(program direct direct_tiled im2col implicit_gemm precomp_gemm tensor_cores)
  set(smaller_${program} --c 24 --h 21 --w 19)
endforeach()
set(smaller_layer_traffic --h 15 --w 13)
set(smaller_winograd_error --c 8 --k 3 --outputs 40)
set(smaller_fft_tiled --c 2 --h 19 --w 12 --k 2 --tile 16 --chunk 3)
set(smaller_crossover --c 4 --h 6 --w 5 --k 4 --largest 3)
set(smaller_choose --c 4 --h 6 --w 5 --k 4)
set(smaller_fusion --h 9 --w 7)
set(smaller_sliding_window --c 2 --h 19 --w 11)
set(smaller_toeplitz --h 19 --w 11 --size 11)
set(smaller_data_gradient --c 2 --h 9 --w 7 --k 3)
set(smaller_filter_gradient --n 2 --h 9 --w 7 --splits 10 --runs 1)
set(smaller_gradient_check --length 8)

foreach(source IN LISTS sources)
  get_filename_component(program ${source} NAME_WE)
  add_executable(${program})
  warpbook_sources(${program} ${source})
  target_link_libraries(${program} PRIVATE warpbook_common)
  link_if_included(${program} ${source} "kernels/(conv|gemm)/" warpbook_kernels)
  link_if_included(${program} ${source} "common/trial/" warpbook_trial)
  if(WARPBOOK_BACKEND STREQUAL "cpu")
    get_target_property(libraries ${program} LINK_LIBRARIES)
    warpbook_checked_program(${program} SOURCES ${source} LIBRARIES ${libraries})
  endif()
  add_dependencies(chapters ${program})
  if(NOT source MATCHES "/bugs/[^/]+$")
    add_test(NAME chapter/${program} COMMAND ${program})
    set_tests_properties(chapter/${program} PROPERTIES SKIP_RETURN_CODE 77)
    if(TARGET ${program}_checked) # which fails on any finding
      add_test(NAME checked/${program} COMMAND ${program}_checked ${smaller_${program}})
    endif()
  endif()
endforeach()
