# The made-up machines are the same on any host.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

program(tally_faked faked_command.c ../support/fake_kernel.c LIBRARIES command_objects)
foreach(name hybrid server models vendor_files topology)
  check(cpu.${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
endforeach()

program(test_components test_components.c ../support/fake_kernel.c LIBRARIES papi-7.2)
check(cpu.components bin/test_components)

if(NOT TALLY_SANITIZE)
  program(pfm_encode pfm_encode.c)
  target_include_directories(pfm_encode PRIVATE ${PROJECT_SOURCE_DIR}/src)
  foreach(source libpfm intel)
    check(cpu.encodings.${source} "${CMAKE_CURRENT_SOURCE_DIR}/encodings.sh ${source}")
  endforeach()
endif()
