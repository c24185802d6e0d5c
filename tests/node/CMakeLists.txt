program(test_node test_node.c LIBRARIES papi)
check(node.sets bin/test_node)
program(test_steps test_steps.c LIBRARIES papi)
check(node.steps bin/test_steps)
if(NOT CMAKE_CROSSCOMPILING)
  check(node.files ${CMAKE_CURRENT_SOURCE_DIR}/files.sh)
  check(node.real ${CMAKE_CURRENT_SOURCE_DIR}/real.sh)

  add_library(standin_sensors SHARED standin_sensors.c)
  target_include_directories(standin_sensors PRIVATE ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(standin_sensors PROPERTIES OUTPUT_NAME sensors SOVERSION 5
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin-sensors)
  program(test_lmsensors test_lmsensors.c LIBRARIES papi)
  add_dependencies(test_lmsensors standin_sensors)
  check(node.lmsensors "LD_LIBRARY_PATH=standin-sensors bin/test_lmsensors")

  add_library(standin_pcp SHARED standin_pcp.c)
  target_include_directories(standin_pcp PUBLIC ${PROJECT_SOURCE_DIR}/src)
  set_target_properties(standin_pcp PROPERTIES OUTPUT_NAME pcp SOVERSION 3
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/standin-pcp)
  program(test_pcp test_pcp.c LIBRARIES papi)
  add_dependencies(test_pcp standin_pcp)
  check(node.pcp "LD_LIBRARY_PATH=standin-pcp bin/test_pcp")
  check(node.pcp.daemon ${CMAKE_CURRENT_SOURCE_DIR}/pmcd.sh)
endif()

# A sanitizer's own wrappers must come first.
if(TARGET tally-appio AND NOT CMAKE_CROSSCOMPILING AND NOT TALLY_SANITIZE)
  program(test_appio test_appio.c LIBRARIES papi)
  program(test_appio_fortified test_appio.c LIBRARIES papi)
  target_compile_options(test_appio_fortified PRIVATE -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
                                                      -D_FILE_OFFSET_BITS=64)
  add_dependencies(test_appio tally-appio)
  check(node.appio "LD_PRELOAD=lib/libtally-appio.so bin/test_appio")
  check(node.appio.fortified "LD_PRELOAD=lib/libtally-appio.so bin/test_appio_fortified")
  check(node.appio.absent "bin/test_appio lib/libtally-appio.so")
endif()
