find_package(Python3 3.11 QUIET COMPONENTS Interpreter) # warpbook itself needs none
if(Python3_FOUND)
  add_test(NAME plot_bench
    COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/plot_bench_test.py)
endif()
