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
  add_library(network_code STATIC)
  warpbook_cuda_sources(network_code network.cu)
  target_compile_definitions(network_code PRIVATE COUNT=4)

  # Linking cannot show this, since warpbook::nn brings the runtime too.
  get_target_property(passed_on network_code INTERFACE_LINK_LIBRARIES)
  if(NOT passed_on MATCHES "warpbook::runtime")
    message(FATAL_ERROR "a static library must pass the runtime on to its users")
  endif()

  add_executable(network reverse.hpp) # main is in the library
  target_link_libraries(network PRIVATE network_code warpbook::nn)
endif()
