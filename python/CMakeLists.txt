# The extension module warpbook._core. pip builds this project; the C++ build never reads it.
cmake_minimum_required(VERSION 3.25)
project(warpbook_python LANGUAGES CXX)

include(cmake/ChooseBackend.cmake)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)

string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}") # builds sooner
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON) # SelfContained.cmake looks at what the library found
set(BUILD_SHARED_LIBS OFF)
set(WARPBOOK_KERNELS_ONLY ON)
add_subdirectory(.. library EXCLUDE_FROM_ALL)

# Compiling is most of an installation, and the module needs only a few of the primitives.
get_target_property(sources warpbook_primitives SOURCES)
set(needed "broadcast|elementwise|reduce|reduction|transpose")
list(FILTER sources INCLUDE REGEX "/primitives/(${needed})[./]")
set_target_properties(warpbook_primitives PROPERTIES SOURCES "${sources}")

nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS src/module.cpp)
target_compile_options(_core PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(_core PRIVATE warpbook_kernels)
install(TARGETS _core LIBRARY DESTINATION warpbook COMPONENT python)
include(cmake/SelfContained.cmake)
