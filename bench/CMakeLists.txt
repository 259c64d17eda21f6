add_executable(rocelab_bench lab.cpp main.cpp measure.cpp runs.cpp scaling.cpp tools.cpp)
target_include_directories(rocelab_bench PRIVATE .)
target_link_libraries(rocelab_bench PRIVATE rocelab_report CLI11::CLI11)
target_compile_definitions(rocelab_bench PRIVATE ROCELAB_PROGRAM="$<TARGET_FILE:rocelab>"
                           ROCELAB_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(rocelab_bench rocelab)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(rocelab_microbench structures.cpp)
  target_link_libraries(rocelab_microbench PRIVATE rocelab_fabric benchmark::benchmark_main)
endif()
