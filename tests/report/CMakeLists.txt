if(CMAKE_CROSSCOMPILING)
  return()
endif()

foreach(name tables diff scaling)
  check(report.${name} "'${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh'")
endforeach()
