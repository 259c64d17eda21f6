add_executable(rocelab_bench lab.cpp main.cpp measure.cpp ns3_ring.cpp packet_cases.cpp runs.cpp
               scaling.cpp skip_errors.cpp skipping_cases.cpp table.cpp tools.cpp)
target_include_directories(rocelab_bench PRIVATE . ../tests)
target_link_libraries(rocelab_bench PRIVATE CLI11::CLI11)
rocelab_link(rocelab_bench model runs readers)
target_compile_definitions(rocelab_bench PRIVATE ROCELAB_PROGRAM="$<TARGET_FILE:rocelab>"
                           ROCELAB_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(rocelab_bench rocelab)

find_package(benchmark QUIET)
if(benchmark_FOUND)
  add_executable(rocelab_microbench structures.cpp)
  target_link_libraries(rocelab_microbench PRIVATE benchmark::benchmark_main)
  rocelab_link(rocelab_microbench model runs readers)
endif()
