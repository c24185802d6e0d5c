add_executable(example_count count.c)
target_link_libraries(example_count PRIVATE tally)

add_executable(example_matrix matrix.c)
target_link_libraries(example_matrix PRIVATE tally)

add_executable(example_count_papi count_papi.c)
target_link_libraries(example_count_papi PRIVATE papi-7.2)

if(NOT CMAKE_CROSSCOMPILING AND NOT TALLY_SANITIZE)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(MPI_C_FOUND)
  add_executable(example_imbalance imbalance.c)
  target_link_libraries(example_imbalance PRIVATE tally MPI::MPI_C)
endif()
