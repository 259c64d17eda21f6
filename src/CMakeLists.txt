add_library(rocelab_base INTERFACE)
target_include_directories(rocelab_base INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include"
                           "${PROJECT_SOURCE_DIR}/sdk/include")
target_compile_definitions(rocelab_base INTERFACE ROCELAB_VERSION="${PROJECT_VERSION}")
target_link_libraries(rocelab_base INTERFACE fmt::fmt nlohmann_json::nlohmann_json yaml-cpp Threads::Threads
                      ${CMAKE_DL_LIBS} "${CGRAPH_LIBRARY}" "${DEFLATE_LIBRARY}" "${PCAP_LIBRARY}" "${XXHASH_LIBRARY}")
# Only users' libraries call the SDK's functions, so the linker must be told to export them.
target_link_options(rocelab_base INTERFACE "LINKER:--build-id" "LINKER:--export-dynamic-symbol=rocelab_pcc_*"
                    "LINKER:--export-dynamic-symbol=doca_*" "LINKER:--export-dynamic-symbol=__wrap_*")

file(GLOB_RECURSE untaken CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
list(FILTER untaken EXCLUDE REGEX "_test\\.cpp$|^cli/main\\.cpp$")

# They are started in this order, so the longest come first.
# What runs for each event of a controller, captured frame, flow, port or path.
rocelab_piece(runs OPTIMISED -O2 SANITIZED -O1 PATHS core/ scenario/ results/ workload/ skip/ run/reused_ doca/pcc_flow doca/pcc_nic doca/guard
              doca/sdk_ doca/probe_frame doca/flow/ doca/loan doca/slot_loans doca/stray_watch doca/program_copies
              run/collect run/flow_ run/series run/simulation run/survey run/watches run/wire_view run/captures
              run/recorders run/applications run/ideal_routes run/ideal_time run/path_graph run/multipath run/quickest formats/capture/ formats/words
              routing/configured/ audit/capture_tally audit/all_paths audit/configured_flood audit/trace report/tables report/events_csv report/rows doca/dpa/emulator doca/lost_updates formats/events/ api/live_simulation lab/card/eswitch)
set(tools lab/ workbench/ evaluate/ course/ fleet/)
if(ROCELAB_SANITIZE)
  list(FILTER untaken EXCLUDE REGEX "^(install|cli)/")
else()
  list(APPEND tools install/ cli/)
endif()
# These wait on people and on runs.
rocelab_piece(tools OPTIMISED -O0 SANITIZED -O0 PATHS ${tools})
# What takes time in proportion to an input.
rocelab_piece(readers OPTIMISED -Og SANITIZED -O0 PATHS formats/ audit/ doca/ run/ report/ api/)
# What runs for each packet.
rocelab_piece(model OPTIMISED -O3 SANITIZED -O1 PATHS engine/ cc/ routing/ link/ switch/ transport/ nic/
              fabric/)
if(untaken)
  message(FATAL_ERROR "These are in no piece. Add their folder to one, in src/CMakeLists.txt: ${untaken}")
endif()

# GCC limits inlining by the growth of the whole unit, which starves the last functions of a large one.
target_compile_options(rocelab_model PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=100>)
target_link_libraries(rocelab_tools PRIVATE CLI11::CLI11 "${NLOPT_LIBRARY}")
if(MPI_C_FOUND)
  target_link_libraries(rocelab_tools PRIVATE MPI::MPI_C)
  target_compile_definitions(rocelab_tools PRIVATE ROCELAB_MPI OMPI_SKIP_MPICXX)
endif()
# GCC takes a coroutine's frame in a unity build for a class that is declared in a header.
target_compile_options(rocelab_tools PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

add_library(rocelab_embedded OBJECT)
target_link_libraries(rocelab_embedded PUBLIC rocelab_base)

file(GLOB size_files CONFIGURE_DEPENDS workload/sizes/*.cdf)
rocelab_embed(published_size_files "${CMAKE_CURRENT_SOURCE_DIR}/workload/sizes" ${size_files})
file(GLOB model_files CONFIGURE_DEPENDS workload/training/models/*.json)
rocelab_embed(published_model_files "${CMAKE_CURRENT_SOURCE_DIR}/workload/training/models" ${model_files})

set(sdk "${PROJECT_SOURCE_DIR}/sdk")
file(GLOB_RECURSE sdk_files CONFIGURE_DEPENDS "${sdk}/*.h" "${sdk}/*.c" "${sdk}/project/*" "${sdk}/applications/*")
list(REMOVE_DUPLICATES sdk_files)
rocelab_embed(sdk_files "${sdk}" ${sdk_files})
file(GLOB_RECURSE controller_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/controllers/*.[ch]"
     "${PROJECT_SOURCE_DIR}/controllers/*.yaml")
rocelab_embed(controller_files "${PROJECT_SOURCE_DIR}" ${controller_files})

file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
rocelab_embed(page_files "${CMAKE_CURRENT_SOURCE_DIR}" ${page_files})
rocelab_embed(chart_library / "${CHART_JS}")

file(GLOB suite_files CONFIGURE_DEPENDS evaluate/suite/*.yaml)
rocelab_embed(standard_suite "${CMAKE_CURRENT_SOURCE_DIR}/evaluate/suite" ${suite_files})

rocelab_embed(bashrc_files "${CMAKE_CURRENT_SOURCE_DIR}/lab/shell"
              "${CMAKE_CURRENT_SOURCE_DIR}/lab/shell/bashrc")
file(GLOB guest_files CONFIGURE_DEPENDS lab/outside/guest/*)
rocelab_embed(guest_files "${CMAKE_CURRENT_SOURCE_DIR}/lab/outside/guest" ${guest_files})

file(GLOB style_files CONFIGURE_DEPENDS course/styles/*)
rocelab_embed(handout_styles "${CMAKE_CURRENT_SOURCE_DIR}/course/styles" ${style_files})

file(GLOB script_files CONFIGURE_DEPENDS fleet/scripts/*.sh)
rocelab_embed(fleet_scripts "${CMAKE_CURRENT_SOURCE_DIR}/fleet/scripts" ${script_files})
set(tutorial "${PROJECT_SOURCE_DIR}/courses/pcc-ecn")
file(GLOB_RECURSE tutorial_files CONFIGURE_DEPENDS "${tutorial}/*.[ch]" "${tutorial}/meson.build")
rocelab_embed(tutorial_files "${tutorial}" ${tutorial_files})

set(starter "${PROJECT_SOURCE_DIR}/controllers/ecn-aimd")
rocelab_embed(scaffold_files "${starter}" "${starter}/ecn_aimd.c")

file(GLOB_RECURSE example_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*" "${PROJECT_SOURCE_DIR}/courses/*")
list(FILTER example_files EXCLUDE REGEX "${ROCELAB_STRAY_FILES}")
rocelab_embed(example_files "${PROJECT_SOURCE_DIR}" ${example_files})

add_executable(rocelab cli/main.cpp)
rocelab_link(rocelab model runs readers tools)

# The library is the same objects, without the tools.
add_library(rocelab_library SHARED)
add_library(rocelab::rocelab ALIAS rocelab_library)
rocelab_link(rocelab_library model runs readers)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")
target_link_options(rocelab_library PRIVATE "LINKER:--version-script=${exports}" "LINKER:-z,nodelete")
target_compile_features(rocelab_library INTERFACE cxx_std_20)
target_include_directories(rocelab_library INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(rocelab_library PROPERTIES OUTPUT_NAME rocelab EXPORT_NAME rocelab SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}" LINK_DEPENDS "${exports}")
