# Compiled but never linked, so that the harnesses keep up with the readers and are linted.
# The fuzzers themselves are the project in libfuzzer/.
if(WARPBOOK_BACKEND STREQUAL "cpu")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp libfuzzer/*.cpp)
  add_library(warpbook_fuzz_harnesses OBJECT ${sources})
  target_link_libraries(warpbook_fuzz_harnesses PRIVATE warpbook_io)
endif()
