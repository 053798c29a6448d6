# The CUDA back end. Like CpuBackend.cmake, it defines the target warpbook_runtime and the function
# warpbook_sources(TARGET FILE...), which takes .cu and .cpp files alike.

if(NOT CMAKE_CUDA_COMPILER AND NOT "$ENV{CUDACXX}" STREQUAL "")
  set(CMAKE_CUDA_COMPILER "$ENV{CUDACXX}" CACHE FILEPATH "CUDA compiler" FORCE)
endif()
find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin /opt/cuda/bin)
if(NOT CMAKE_CUDA_COMPILER)
  message(FATAL_ERROR "There is no nvcc. Install the CUDA toolkit (12 or 13) and put its bin folder "
                      "on PATH, or use the cpu preset, which needs none.")
endif()
include(CudaArchitectures)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
find_package(CUDNN) # optional: only the benchmark calls it
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.0)
  message(FATAL_ERROR "nvcc is ${CMAKE_CUDA_COMPILER_VERSION}, and C++20 needs CUDA 12 or 13. "
                      "Install a newer toolkit, or use the cpu preset.")
endif()

if(CMAKE_VERSION VERSION_LESS 3.25.2) # Debian 12's CMake does not know that nvcc has C++20
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
if(PROJECT_IS_TOP_LEVEL) # this is the host compiler's level; device code is always fully optimised
  string(REPLACE "-O3" "-O2" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
list(JOIN WARPBOOK_WARNINGS "," host_warnings)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo;-Xcompiler=${host_warnings}>")
if(WARPBOOK_WERROR)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()

add_library(warpbook_runtime INTERFACE)
target_include_directories(warpbook_runtime INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/warpbook>)
target_link_libraries(warpbook_runtime INTERFACE CUDA::cudart)

function(warpbook_sources target)
  target_sources(${target} PRIVATE ${ARGN})
endfunction()
