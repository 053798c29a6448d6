# For other projects: warpbook_cuda_sources(TARGET FILE.cu...) adds CUDA files to a target, on either
# back end, and links it to the runtime. Call it in the folder that made the target.

cmake_policy(VERSION 3.25)

# A PRIVATE link. target_link_libraries would bind the caller to one of its two signatures.
function(_warpbook_link_runtime target)
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES warpbook::runtime)
  get_target_property(type ${target} TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$") # which leave the linking to their users
    set_property(TARGET ${target} APPEND PROPERTY
                 INTERFACE_LINK_LIBRARIES $<LINK_ONLY:warpbook::runtime>)
  endif()
endfunction()

if(warpbook_BACKEND STREQUAL "cuda")
  set_property(GLOBAL PROPERTY WARPBOOK_CUDA_ARCHITECTURES ${warpbook_CUDA_ARCHITECTURES})

  # A macro, since no function may enable a language.
  macro(warpbook_cuda_sources target)
    if(NOT DEFINED CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}")
    endif()
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      get_property(CMAKE_CUDA_ARCHITECTURES GLOBAL PROPERTY WARPBOOK_CUDA_ARCHITECTURES)
    endif()
    enable_language(CUDA)
    if(CMAKE_VERSION VERSION_LESS 3.25.2) # which does not know that nvcc has C++20
      set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
      set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    endif()
    _warpbook_add_for_nvcc(${target} ${ARGN})
  endmacro()

  function(_warpbook_add_for_nvcc target)
    get_target_property(architectures ${target} CUDA_ARCHITECTURES)
    if(NOT architectures) # the target is older than the language
      set_target_properties(${target} PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
    endif()
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Shared)
    target_sources(${target} PRIVATE ${ARGN})
    target_compile_options(${target} PRIVATE
      "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")
    _warpbook_link_runtime(${target})
  endfunction()
  return()
endif()

# Adds an object library whose one "object" is `source`, preprocessed with the flags of `target`.
function(_warpbook_add_preprocessed name target source)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
  set_target_properties(${name} PROPERTIES CXX_SCAN_FOR_MODULES OFF UNITY_BUILD OFF
                                           CXX_COMPILER_LAUNCHER "" CXX_CLANG_TIDY "")
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FEATURES)
    set_property(TARGET ${name} PROPERTY ${property} $<TARGET_PROPERTY:${target},${property}>)
  endforeach()
  _warpbook_link_runtime(${name})
  target_compile_definitions(${name} PRIVATE __CUDA_ARCH__=900) # the simulated device's
  target_compile_options(${name} PRIVATE -E "SHELL:-include sim/prelude.hpp"
                         $<$<CXX_COMPILER_ID:Clang>:-Qunused-arguments>)
endfunction()

# As `warpbook run FILE.cu` does, it preprocesses first, so that kernels in headers are rewritten too.
function(warpbook_cuda_sources target)
  _warpbook_link_runtime(${target})
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source STEM stem)
    string(MD5 digest "${source}") # two folders may have files of one name
    string(SUBSTRING ${digest} 0 6 digest)
    string(MAKE_C_IDENTIFIER "${target}_${stem}_${digest}" name)
    _warpbook_add_preprocessed(${name} ${target} ${source})

    set(rewritten ${CMAKE_CURRENT_BINARY_DIR}/rewritten/${name}.cpp)
    add_custom_command(
      OUTPUT ${rewritten}
      COMMAND warpbook::rewrite $<TARGET_OBJECTS:${name}> ${rewritten}
      DEPENDS warpbook::rewrite ${name} $<TARGET_OBJECTS:${name}>
      COMMENT "Rewriting ${stem}.cu"
      VERBATIM)
    target_sources(${target} PRIVATE ${rewritten})
    set_source_files_properties(${rewritten} PROPERTIES
      COMPILE_OPTIONS "-xc++-cpp-output;$<$<CXX_COMPILER_ID:Clang>:-Qunused-arguments>"
      SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  endforeach()
endfunction()
