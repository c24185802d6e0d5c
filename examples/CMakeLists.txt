add_executable(example_count count.c)
target_link_libraries(example_count PRIVATE tally)

add_executable(example_count_papi count_papi.c)
target_link_libraries(example_count_papi PRIVATE papi-7.2)
