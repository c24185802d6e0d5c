tally_compile_table(tsv-to-c starpu-events.inc ${PROJECT_SOURCE_DIR}/data/starpu-events.tsv)

foreach(tool starpu_fxt_tool starpu_fxt_stats starpu_fxt_data_trace starpu_fxt_number_events_to_names)
  add_executable(${tool} ${tool}.c starpu_tool.c)
  target_compile_definitions(${tool} PRIVATE TALLY_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${tool} PRIVATE tally_trace m)
  install(TARGETS ${tool})
endforeach()
target_sources(starpu_fxt_stats PRIVATE stats.c)
target_sources(starpu_fxt_data_trace PRIVATE data_trace.c gnuplot.c)

set(tool starpu_fxt_number_events_to_names)
target_sources(${tool} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/starpu-events.inc)
target_include_directories(${tool} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

tally_add_python_name(${tool})
