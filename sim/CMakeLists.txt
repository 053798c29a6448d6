file(GLOB sources CONFIGURE_DEPENDS rewrite/*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(warpbook_rewriter STATIC ${sources})
target_include_directories(warpbook_rewriter PUBLIC ${PROJECT_SOURCE_DIR})
add_executable(warpbook-rewrite rewrite/main.cpp)
target_link_libraries(warpbook-rewrite PRIVATE warpbook_rewriter)
add_executable(warpbook::rewrite ALIAS warpbook-rewrite)

add_library(warpbook_sim_headers INTERFACE)
include(unsimulated.cmake)
target_include_directories(warpbook_sim_headers INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/unsimulated>
  $<INSTALL_INTERFACE:include/warpbook/sim/include>
  $<INSTALL_INTERFACE:include/warpbook/sim/unsimulated>)
# Kernels read floats as float4 and say "#pragma unroll", and nvcc minds neither.
target_compile_options(warpbook_sim_headers INTERFACE
  -fno-strict-aliasing -Wno-unknown-pragmas -Wno-psabi
  $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)

# Compiled once for two libraries: the simulator alone, and with the checker, which is shared and
# follows frame pointers through it.
set(fit_for_checker -fno-omit-frame-pointer -ftls-model=initial-exec -fno-semantic-interposition)
file(GLOB sources CONFIGURE_DEPENDS device/*.cpp host/*.cpp ptx/*.cpp)
add_library(warpbook_sim_objects OBJECT ${sources})
set_target_properties(warpbook_sim_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(warpbook_sim_objects PRIVATE ${fit_for_checker})
target_link_libraries(warpbook_sim_objects PRIVATE warpbook_sim_headers Boost::context)

add_library(warpbook_sim $<TARGET_OBJECTS:warpbook_sim_objects>)
target_link_libraries(warpbook_sim
  PUBLIC warpbook_sim_headers PRIVATE Boost::context Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS check/*.cpp)
add_library(warpbook_checker SHARED EXCLUDE_FROM_ALL ${sources}
            $<TARGET_OBJECTS:warpbook_sim_objects>)
target_compile_options(warpbook_checker PRIVATE ${fit_for_checker})
target_compile_definitions(warpbook_checker PRIVATE WARPBOOK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_options(warpbook_checker PRIVATE LINKER:-Bsymbolic-functions)
target_link_libraries(warpbook_checker
  PUBLIC warpbook_sim_headers PRIVATE Boost::context Threads::Threads)
