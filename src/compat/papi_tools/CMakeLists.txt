add_library(tools_common STATIC timing.c tools.c)
target_link_libraries(tools_common PUBLIC papi tally_support m)

foreach(name avail clockres command_line component_avail cost decode error_codes event_chooser
             hardware_avail mem_info multiplex_cost native_avail version xml_event_info)
  add_executable(papi_${name} ${name}.c)
  target_link_libraries(papi_${name} PRIVATE tools_common)
  install(TARGETS papi_${name})
endforeach()
target_link_libraries(papi_native_avail PRIVATE sde)

tally_glob(writer_files hl_writer)
add_executable(papi_hl_output_writer ${writer_files})
target_link_libraries(papi_hl_output_writer PRIVATE tally_trace m)
install(TARGETS papi_hl_output_writer)
tally_add_python_name(papi_hl_output_writer)
