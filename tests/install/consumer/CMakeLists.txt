# Somebody else's project, as docs/install.md describes it.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(WARPBOOK_URL)
  include(FetchContent)
  FetchContent_Declare(warpbook GIT_REPOSITORY ${WARPBOOK_URL} GIT_TAG main)
  FetchContent_MakeAvailable(warpbook)
else()
  find_package(warpbook 0.1 REQUIRED)
endif()

add_executable(convolve convolve.cpp)
target_link_libraries(convolve PRIVATE warpbook::kernels)

if(TARGET warpbook::nn)
  add_executable(network)
  warpbook_cuda_sources(network network.cu)
  target_compile_definitions(network PRIVATE COUNT=4)
  target_link_libraries(network PRIVATE warpbook::nn)
endif()
