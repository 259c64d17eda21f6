add_executable(rocelab_bench bench.cpp)
target_link_libraries(rocelab_bench PRIVATE rocelab_core CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(rocelab_bench PRIVATE ROCELAB_PROGRAM="$<TARGET_FILE:rocelab>"
                           ROCELAB_SOURCE="${PROJECT_SOURCE_DIR}")
add_dependencies(rocelab_bench rocelab)
