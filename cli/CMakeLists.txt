# A library, so that tests can give it a stand-in for compute-sanitizer on either back end.
file(GLOB sanitize_sources CONFIGURE_DEPENDS sanitize/*.cpp process.cpp temporary_folder.cpp)
add_library(warpbook_sanitize STATIC ${sanitize_sources})
target_include_directories(warpbook_sanitize
  PUBLIC ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(warpbook_sanitize PRIVATE fmt::fmt)

# To add a command: write commands/NAME.hpp and .cpp (or .cu), and declare its flags in main.cpp.
# The header's first line, "// warpbook NAME: ...", is what the ./warpbook script shows and goes by.
file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu commands/*.cpp commands/*.cu)
list(REMOVE_ITEM sources ${sanitize_sources})
list(FILTER sources EXCLUDE REGEX "/commands/(exercise|grade)\\.cpp$") # see exercises/main.cpp
add_executable(warpbook)
warpbook_sources(warpbook ${sources})
target_link_libraries(warpbook PRIVATE warpbook_tuning warpbook_trial warpbook_io fmt::fmt CLI11::CLI11)
# Parsing a dozen flags takes no time, and optimising CLI11 takes a quarter of a minute.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

add_subdirectory(classify)
add_subdirectory(train)

add_subdirectory(bench)
target_link_libraries(warpbook PRIVATE warpbook_bench warpbook_sanitize)

# `run FILE.cu` and `sanitize FILE.cu` compile with the tools and libraries of this build.
if(WARPBOOK_BACKEND STREQUAL "cpu")
  add_subdirectory(exercises)
  add_dependencies(warpbook warpbook-rewrite warpbook_sim)
  warpbook_checked_archive(warpbook_checked ${compiled_parts})
  set(sim_library $<TARGET_LINKER_FILE_NAME:warpbook_sim>)
  set(checker_library $<TARGET_LINKER_FILE_NAME:warpbook_checker>)
  warpbook_third_party_in_place(context_library Boost::context)
  warpbook_third_party(installed_context_library Boost::context)
endif()
warpbook_third_party_in_place(format_libraries ${WARPBOOK_FORMAT_LIBRARIES})
warpbook_third_party(installed_format_libraries ${WARPBOOK_FORMAT_LIBRARIES})
file(READ build_facts.hpp.in facts)
string(CONFIGURE "${facts}" facts @ONLY)
file(GENERATE OUTPUT generated/cli/build_facts.hpp CONTENT "${facts}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS build_facts.hpp.in)
