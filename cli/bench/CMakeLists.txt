file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpbook_bench STATIC ${sources})
warpbook_sources(warpbook_bench cufft/convolution.cu cufft/peer.cpp)
target_link_libraries(warpbook_bench PUBLIC warpbook_tuning warpbook_trial warpbook_io
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

if(CUDNN_FOUND)
  # Not linked but loaded when needed, so that the other commands start without it.
  target_sources(warpbook_bench PRIVATE
                 cudnn/graph_plans.cpp cudnn/legacy_algorithms.cpp cudnn/library.cpp cudnn/peer.cpp)
  target_include_directories(warpbook_bench SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
  set_source_files_properties(cudnn/library.cpp PROPERTIES
                              COMPILE_DEFINITIONS "WARPBOOK_CUDNN_LIBRARY=\"${CUDNN_LIBRARY}\"")
  target_link_libraries(warpbook_bench PRIVATE Threads::Threads)
else()
  target_sources(warpbook_bench PRIVATE cudnn/absent.cpp)
endif()

if(TARGET CUDA::cufft)
  target_sources(warpbook_bench PRIVATE cufft/transforms.cpp)
  set_source_files_properties(cufft/transforms.cpp PROPERTIES
                              COMPILE_DEFINITIONS "WARPBOOK_CUFFT_LIBRARY=\"${CUDA_cufft_LIBRARY}\"")
else()
  target_sources(warpbook_bench PRIVATE cufft/absent.cpp)
endif()

add_subdirectory(gemm)
add_subdirectory(inference)
add_subdirectory(primitives)
add_subdirectory(sequences)
target_link_libraries(warpbook PRIVATE warpbook_bench_gemm warpbook_bench_inference
                      warpbook_bench_primitives warpbook_bench_sequences)
