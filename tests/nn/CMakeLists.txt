file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "huge_test\\.cpp$")
warpbook_test(nn SOURCES ${sources} ../primitives/support.cpp
  LIBRARIES warpbook_nn warpbook_io warpbook_trial)

# A program of its own, so that it can be skipped.
warpbook_test(nn_huge SOURCES huge_test.cpp LIBRARIES warpbook_nn)
