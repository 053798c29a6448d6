# A program of its own, so that a learner's first exercise need not wait for the kernels to build.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../commands/exercise.cpp ../commands/grade.cpp)
set(io ${PROJECT_SOURCE_DIR}/common/io)
add_executable(warpbook-exercises ${sources} ../compiler_flags.cpp ../kept_file.cpp ../make_rule.cpp
               ../paths.cpp ../process.cpp ../temporary_folder.cpp
               ${io}/files.cpp ${io}/text_encoding.cpp ${PROJECT_SOURCE_DIR}/sim/rewrite/tokens.cpp)
target_include_directories(warpbook-exercises
  PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/../generated)
target_compile_options(warpbook-exercises PRIVATE -O0) # it only waits for compilers
target_link_libraries(warpbook-exercises PRIVATE fmt::fmt Threads::Threads)
add_dependencies(warpbook-exercises warpbook_harness warpbook_precompiled warpbook_checker
                 warpbook-rewrite warpbook_mirrored_headers)
