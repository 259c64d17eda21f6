find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_library(test_support STATIC support/any_scenario.cpp support/invariants.cpp support/trial.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC rocelab_base GTest::gmock GTest::gtest_main rapidcheck)
target_compile_definitions(test_support PUBLIC ROCELAB_SOURCE="${PROJECT_SOURCE_DIR}")
# Tests spend their time in the libraries, and compile several times faster unoptimised.
target_compile_options(test_support PUBLIC -O0)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/*_test.cpp")
set(fuzz_sources fuzz/lab_protocol.cpp fuzz/targets.cpp support/lab_rig.cpp)
add_executable(unit_tests ${unit_sources} ${fuzz_sources} fuzz/cases_test.cpp)
target_link_libraries(unit_tests PRIVATE test_support)
rocelab_link(unit_tests model runs readers tools)
gtest_discover_tests(unit_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES LABELS unit TIMEOUT 300)

# It links only in the build that `./dev fuzz` makes.
add_executable(fuzzer fuzz/main.cpp ${fuzz_sources})
target_link_libraries(fuzzer PRIVATE test_support)
rocelab_link(fuzzer model runs readers tools)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

# Those of them that start threads, for ThreadSanitizer.
if(ROCELAB_SANITIZE STREQUAL thread)
  add_executable(thread_tests ../src/engine/engine_test.cpp ../src/run/threads_test.cpp
                 ../src/workload/graph/graph_test.cpp ../src/core/shared_work_test.cpp
                 ../src/skip/leap_threads_test.cpp)
  target_link_libraries(thread_tests PRIVATE test_support)
  rocelab_link(thread_tests model runs readers)
  gtest_discover_tests(thread_tests PROPERTIES LABELS threads TIMEOUT 300)
endif()

file(GLOB end_to_end_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(end_to_end_tests ${end_to_end_sources})
target_link_libraries(end_to_end_tests PRIVATE test_support)
rocelab_link(end_to_end_tests model runs readers tools)
set(program ROCELAB_PROGRAM="$<TARGET_FILE:rocelab>" ROCELAB_HAS_MPI=$<BOOL:${MPI_C_FOUND}>
    ROCELAB_PYTHON_PROGRAM="${ROCELAB_PYTHON_PROGRAM}")
target_compile_definitions(end_to_end_tests PRIVATE ${program})
gtest_discover_tests(end_to_end_tests NO_PRETTY_VALUES PROPERTIES LABELS end-to-end TIMEOUT 300)

# The few that `./dev check` has chosen. Each is compiled alone, so that the choice can change.
if(ROCELAB_CHECKED_TESTS)
  list(TRANSFORM ROCELAB_CHECKED_TESTS PREPEND "${PROJECT_SOURCE_DIR}/")
  add_library(lab_rig STATIC ${fuzz_sources})
  target_link_libraries(lab_rig PUBLIC test_support)
  add_executable(checked_tests ${ROCELAB_CHECKED_TESTS})
  set_target_properties(checked_tests PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(checked_tests PRIVATE lab_rig)
  rocelab_link(checked_tests model runs readers tools)
  target_compile_definitions(checked_tests PRIVATE ${program})
  add_dependencies(checked_tests rocelab rocelab_with_examples)
  gtest_discover_tests(checked_tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60 PROPERTIES LABELS checked TIMEOUT 300)
endif()

# rocelab compiles these when it runs. This holds them to our warnings, and shows them to clang-tidy.
file(GLOB_RECURSE controller_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/controllers/*.c"
     "${PROJECT_SOURCE_DIR}/sdk/*.c" "${PROJECT_SOURCE_DIR}/courses/*.c" "${PROJECT_SOURCE_DIR}/src/*.c"
     programs/*.c)
add_library(controller_check OBJECT ${controller_sources})
target_include_directories(controller_check PRIVATE "${PROJECT_SOURCE_DIR}/sdk/include")
set_target_properties(controller_check PROPERTIES UNITY_BUILD OFF)
include(Examples.cmake)
add_dependencies(end_to_end_tests rocelab rocelab_library rocelab_with_examples controller_check)

if(TARGET rocelab_python)
  add_dependencies(end_to_end_tests rocelab_python)
  add_test(NAME Python COMMAND "${ROCELAB_PYTHON_PROGRAM}" -B "${CMAKE_CURRENT_SOURCE_DIR}/python_test.py")
  set_tests_properties(Python PROPERTIES LABELS end-to-end TIMEOUT 300
                       ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;ROCELAB=$<TARGET_FILE:rocelab>")
endif()

# It comes after the lists of tests that were discovered above.
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_SOURCE_DIR}/Longest.cmake")
