# A project of its own, since it needs clang and only the readers. tests/fuzz/run builds it.
cmake_minimum_required(VERSION 3.25)
project(warpbook_fuzz LANGUAGES CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../..)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(JPEG REQUIRED)
find_package(ZLIB REQUIRED)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer ${sanitizers})
add_link_options(${sanitizers})
# An index past a string_view's end may still be inside its buffer, where no sanitizer objects.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
include_directories(${root})
# For cuda_runtime.h. Searched last, or its assert.h would need the simulator linked in.
add_compile_options(-idirafter ${root}/sim/include)

file(GLOB sources CONFIGURE_DEPENDS ${root}/common/io/*.cpp ${root}/sim/rewrite/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(readers STATIC ${sources} ../harness.cpp entry.cpp)
target_link_libraries(readers
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json PNG::PNG JPEG::JPEG ZLIB::ZLIB)

foreach(reader npy safetensors idx exif layer_table rewriter)
  add_executable(fuzz_${reader} ../${reader}.cpp)
  target_link_libraries(fuzz_${reader} PRIVATE readers)
endforeach()
