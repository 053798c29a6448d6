# Each lab, and each cure, is a test of its own, since compute-sanitizer is slow to start.
add_executable(test_labs)
warpbook_sources(test_labs labs_test.cpp manifest.cpp outcomes.cpp)
target_link_libraries(test_labs PRIVATE warpbook_test_support warpbook_common
                      nlohmann_json::nlohmann_json)

function(lab_test name)
  add_test(NAME labs/${name} COMMAND test_labs ${ARGN})
  # compute-sanitizer can take two minutes while the other tests share the GPU.
  set_tests_properties(labs/${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
    FAIL_REGULAR_EXPRESSION "No tests ran;assertions: - none -")
  if(CUDAToolkit_BIN_DIR)
    set_tests_properties(labs/${name} PROPERTIES
      ENVIRONMENT_MODIFICATION PATH=path_list_append:${CUDAToolkit_BIN_DIR})
  endif()
endfunction()

function(test_program program name tag)
  if(NOT TEST labs/${name})
    lab_test(${name} ${tag} --section ${program})
    add_dependencies(test_labs ${program})
    if(TARGET ${program}_checked)
      add_dependencies(test_labs ${program}_checked)
    endif()
  endif()
endfunction()

lab_test(book "[book]")

set(manifest_path ${PROJECT_SOURCE_DIR}/chapters/labs.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manifest_path})
file(READ ${manifest_path} manifest)
string(JSON count LENGTH "${manifest}")
math(EXPR last "${count} - 1")
foreach(index RANGE ${last})
  string(JSON lab MEMBER "${manifest}" ${index})
  string(JSON cure GET "${manifest}" ${lab} cure)
  test_program(${lab} ${lab} "[lab]")
  test_program(${cure} cure/${cure} "[cure]")
endforeach()

if(WARPBOOK_BACKEND STREQUAL "cpu" AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # See "What it misses" in docs/checker.md.
  set_tests_properties(labs/misaligned_float4 PROPERTIES DISABLED ON)
endif()
