add_executable(make_trace make_trace.c)
target_link_libraries(make_trace PRIVATE fxt_writer)

# The test bed lacks the programs that judge the outputs.
if(NOT CMAKE_CROSSCOMPILING)
  foreach(name outputs ranks clocks versions bad_input nonsense tools)
    add_test(NAME convert.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
    set_tests_properties(convert.${name} PROPERTIES TIMEOUT 600
      ENVIRONMENT "BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};TALLY=$<TARGET_FILE:tally_command>")
  endforeach()
  # A new build knows no times yet. Begun last, this would run alone at the end.
  set_tests_properties(convert.ranks PROPERTIES COST 100)
endif()
