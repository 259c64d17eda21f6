# Each folder is a library of all its sources. It names what it links, and only folders above it.
function(rocelab_folder name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${name}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  add_library(rocelab_${name} STATIC ${sources})
  target_link_libraries(rocelab_${name} ${ARGN})
endfunction()

rocelab_folder(core PUBLIC fmt::fmt PRIVATE "${XXHASH_LIBRARY}")
target_include_directories(rocelab_core PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
rocelab_folder(engine PUBLIC rocelab_core Threads::Threads)
rocelab_folder(cc PUBLIC rocelab_core)
# Each algorithm's file has the same shape, and so the same private names.
set_target_properties(rocelab_cc PROPERTIES UNITY_BUILD OFF)
rocelab_folder(scenario PUBLIC rocelab_cc)
rocelab_folder(fabric PUBLIC rocelab_engine rocelab_scenario)
# Its speed was tuned in batches of this size, which bears on what is inlined.
if(NOT ROCELAB_SANITIZE AND CMAKE_UNITY_BUILD_BATCH_SIZE GREATER 0)
  set_target_properties(rocelab_fabric PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
endif()
rocelab_folder(doca PUBLIC rocelab_scenario PRIVATE ${CMAKE_DL_LIBS})
rocelab_folder(traffic PUBLIC rocelab_scenario)
rocelab_folder(formats PUBLIC rocelab_scenario PRIVATE rocelab_traffic yaml-cpp
               nlohmann_json::nlohmann_json "${DEFLATE_LIBRARY}" "${CGRAPH_LIBRARY}" "${PCAP_LIBRARY}")
rocelab_folder(audit PUBLIC rocelab_fabric rocelab_formats)
rocelab_folder(run PUBLIC rocelab_audit rocelab_traffic rocelab_doca)
rocelab_folder(report PUBLIC rocelab_run rocelab_formats nlohmann_json::nlohmann_json)
target_compile_definitions(rocelab_report PUBLIC ROCELAB_VERSION="${PROJECT_VERSION}")
rocelab_folder(workbench PUBLIC rocelab_report)
rocelab_folder(evaluate PUBLIC rocelab_workbench PRIVATE "${NLOPT_LIBRARY}")
rocelab_folder(lab PUBLIC rocelab_report)
rocelab_folder(course PUBLIC rocelab_evaluate)
rocelab_folder(fleet PUBLIC rocelab_report)
rocelab_folder(install PUBLIC rocelab_lab rocelab_course)
if(MPI_C_FOUND)
  target_link_libraries(rocelab_evaluate PRIVATE MPI::MPI_C)
  target_compile_definitions(rocelab_evaluate PRIVATE ROCELAB_MPI OMPI_SKIP_MPICXX)
endif()
# These wait on runs and do not repay the optimiser's time.
foreach(folder IN ITEMS workbench evaluate lab course fleet install)
  target_compile_options(rocelab_${folder} PRIVATE -O1)
endforeach()

# Nor, under the sanitizers, do these, which do not handle packets, unless they are being fuzzed.
if(ROCELAB_SANITIZE)
  set(unoptimised audit report workbench evaluate fleet install)
  if(NOT ROCELAB_SANITIZE MATCHES fuzzer)
    list(APPEND unoptimised formats lab course)
  endif()
  foreach(folder IN LISTS unoptimised)
    target_compile_options(rocelab_${folder} PRIVATE -O0)
  endforeach()
endif()

file(GLOB size_files CONFIGURE_DEPENDS traffic/sizes/*.cdf)
rocelab_embed(rocelab_traffic published_size_files traffic/sizes.h
              "${CMAKE_CURRENT_SOURCE_DIR}/traffic/sizes" ${size_files})

set(sdk "${PROJECT_SOURCE_DIR}/sdk")
file(GLOB_RECURSE sdk_files CONFIGURE_DEPENDS "${sdk}/*.h" "${sdk}/*.c")
rocelab_embed(rocelab_doca sdk_files doca/sources.h "${sdk}" ${sdk_files})
file(GLOB_RECURSE controller_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/controllers/*.[ch]"
     "${PROJECT_SOURCE_DIR}/controllers/*.yaml")
rocelab_embed(rocelab_doca controller_files doca/sources.h "${PROJECT_SOURCE_DIR}" ${controller_files})
target_include_directories(rocelab_doca PUBLIC "${sdk}/include")
# Only users' libraries call the SDK's functions, so the linker must be told to keep and export them.
target_link_options(rocelab_doca INTERFACE "LINKER:--undefined=doca_pcc_dev_printf"
                    "LINKER:--undefined=doca_pcc_dev_get_counters"
                    "LINKER:--export-dynamic-symbol=rocelab_pcc_*"
                    "LINKER:--export-dynamic-symbol=doca_*" "LINKER:--export-dynamic-symbol=__wrap_exit")

file(GLOB page_files CONFIGURE_DEPENDS report/page/*)
rocelab_embed(rocelab_report page_files report/page.h "${CMAKE_CURRENT_SOURCE_DIR}" ${page_files})
rocelab_embed(rocelab_report chart_library report/page.h / "${CHART_JS}")

file(GLOB suite_files CONFIGURE_DEPENDS evaluate/suite/*.yaml)
rocelab_embed(rocelab_evaluate standard_suite evaluate/gate_plan.h
              "${CMAKE_CURRENT_SOURCE_DIR}/evaluate/suite" ${suite_files})

rocelab_embed(rocelab_lab bashrc_files lab/shell/shell.h "${CMAKE_CURRENT_SOURCE_DIR}/lab/shell"
              "${CMAKE_CURRENT_SOURCE_DIR}/lab/shell/bashrc")
file(GLOB guest_files CONFIGURE_DEPENDS lab/outside/guest/*)
rocelab_embed(rocelab_lab guest_files lab/outside/image.h "${CMAKE_CURRENT_SOURCE_DIR}/lab/outside/guest" ${guest_files})
# GCC takes a coroutine's frame in a unity build for a class that is declared in a header.
target_compile_options(rocelab_lab PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

file(GLOB style_files CONFIGURE_DEPENDS course/styles/*)
rocelab_embed(rocelab_course handout_styles course/stage.h "${CMAKE_CURRENT_SOURCE_DIR}/course/styles" ${style_files})

file(GLOB script_files CONFIGURE_DEPENDS fleet/scripts/*.sh)
rocelab_embed(rocelab_fleet fleet_scripts fleet/verbs.h "${CMAKE_CURRENT_SOURCE_DIR}/fleet/scripts" ${script_files})
set(tutorial "${PROJECT_SOURCE_DIR}/courses/pcc-ecn")
file(GLOB_RECURSE tutorial_files CONFIGURE_DEPENDS "${tutorial}/*.[ch]" "${tutorial}/meson.build")
rocelab_embed(rocelab_fleet tutorial_files fleet/verbs.h "${tutorial}" ${tutorial_files})

set(starter "${PROJECT_SOURCE_DIR}/controllers/ecn-aimd")
rocelab_embed(rocelab_workbench scaffold_files workbench/scaffold.h "${starter}" "${starter}/ecn_aimd.c")

file(GLOB_RECURSE example_files CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/examples/*" "${PROJECT_SOURCE_DIR}/courses/*")
list(FILTER example_files EXCLUDE REGEX "${ROCELAB_STRAY_FILES}")
rocelab_embed(rocelab_install example_files install/examples.h "${PROJECT_SOURCE_DIR}" ${example_files})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(rocelab ${cli_sources})
target_link_libraries(rocelab PRIVATE rocelab_fleet rocelab_install CLI11::CLI11)
