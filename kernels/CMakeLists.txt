add_library(warpbook_device STATIC)
warpbook_sources(warpbook_device device.cu)
target_link_libraries(warpbook_device PUBLIC warpbook_common)

add_subdirectory(primitives)

add_library(warpbook_kernels)
warpbook_sources(warpbook_kernels
  conv/implicit_gemm/tiled_float.cu # the slowest first
  conv/implicit_gemm/tiled_half.cu
  conv/implicit_gemm/tiled_bfloat16.cu
  gemm/dense_product.cu
  conv/depthwise/window.cu
  conv/depthwise/toeplitz.cu
  conv/depthwise/any_filter.cu
  conv/depthwise/wgrad.cu
  conv/depthwise/dgrad_window.cu
  conv/depthwise/dgrad_any_filter.cu
  conv/depthwise/flipped.cu
  conv/depthwise/depthwise.cpp
  conv/dgrad/by_wgmma.cu
  conv/dgrad/by_forward.cpp
  conv/dgrad/by_simt.cu
  conv/dgrad/flip.cu
  conv/dgrad/implicit.cpp
  conv/dgrad/interleave.cu
  conv/dgrad/parts.cpp
  conv/fft/on_chip.cu
  conv/fft/fft.cu
  conv/fft/in_passes.cu
  conv/implicit_gemm/few_channels/by_mma.cu
  conv/implicit_gemm/few_channels/by_wgmma.cu
  conv/implicit_gemm/halo.cu
  conv/implicit_gemm/implicit_gemm.cpp
  conv/implicit_gemm/narrow_groups/narrow_groups.cu
  conv/implicit_gemm/narrow_groups/plan.cu
  conv/implicit_gemm/packing.cu
  conv/implicit_gemm/planar.cu
  conv/algorithms.cpp
  conv/conv.cpp
  conv/direct.cu
  conv/im2col.cu
  conv/transformed/transformed.cu
  conv/wgrad/add_parts.cu
  conv/wgrad/few_channels.cu
  conv/wgrad/on_mma.cu
  conv/wgrad/on_simt.cu
  conv/wgrad/on_wgmma.cu
  conv/wgrad/summation.cpp
  conv/wgrad/wgrad.cpp
  conv/winograd/winograd.cu
  conv/workspace.cpp
  gemm/cost_model.cpp
  gemm/gemm.cu
  gemm/tensor_map.cpp)
target_link_libraries(warpbook_kernels PUBLIC warpbook_common warpbook_device
                      INTERFACE warpbook_primitives)
if(WARPBOOK_BACKEND STREQUAL "cpu")
  warpbook_checked_library(warpbook_kernels)
endif()

add_subdirectory(attention)
add_subdirectory(recurrent)

# What other projects link. The book's own programs name only the parts that they wait for.
add_library(warpbook_all_kernels INTERFACE)
target_link_libraries(warpbook_all_kernels
  INTERFACE warpbook_attention warpbook_recurrent warpbook_kernels warpbook_primitives)
add_library(warpbook::kernels ALIAS warpbook_all_kernels)

# Only compiled, never linked: it shows that the main loops still build for other generations.
if(WARPBOOK_BACKEND STREQUAL "cuda")
  add_library(warpbook_main_loops OBJECT EXCLUDE_FROM_ALL gemm/dense_product.cu
              conv/implicit_gemm/few_channels/by_mma.cu)
  target_link_libraries(warpbook_main_loops PRIVATE warpbook_common)
  set_target_properties(warpbook_main_loops PROPERTIES CUDA_ARCHITECTURES "75-real;80-real;120-real")
endif()

if(NOT WARPBOOK_KERNELS_ONLY)
  add_subdirectory(tuning)
endif()
