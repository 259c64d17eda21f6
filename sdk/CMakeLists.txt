# The ZTR-like library under its documented name, with its pkg-config module, in build/sdk/lib.
# This is the plain variant. rocelab itself compiles the library's source with each program.
file(GLOB ztr_sources CONFIGURE_DEPENDS ztr/lib/*.c)
add_library(doca_pcc_ztr_rttcc_algo_dev STATIC ${ztr_sources})
target_include_directories(doca_pcc_ztr_rttcc_algo_dev PUBLIC include)
set_target_properties(doca_pcc_ztr_rttcc_algo_dev PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF
                      ARCHIVE_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/lib")
add_dependencies(rocelab doca_pcc_ztr_rttcc_algo_dev)

file(CONFIGURE OUTPUT lib/pkgconfig/doca-pcc-ztr-rttcc-algo.pc @ONLY CONTENT [[
Name: doca-pcc-ztr-rttcc-algo
Description: rocelab's ZTR-like RTT congestion control, for PCC device programs
Version: 3.3.0
Cflags: -I"@CMAKE_CURRENT_SOURCE_DIR@/include"
Libs: -L"@CMAKE_CURRENT_BINARY_DIR@/lib" -ldoca_pcc_ztr_rttcc_algo_dev
]])
