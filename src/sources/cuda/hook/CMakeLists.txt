# What the CUDA driver loads into a command. It stands alone.
add_library(cuda-hook MODULE hook.c ${PROJECT_SOURCE_DIR}/src/base/error.c ${gpu_files})
target_compile_definitions(cuda-hook PRIVATE TALLY_VERSION="${PROJECT_VERSION}")
target_link_libraries(cuda-hook PRIVATE tally_support)
target_link_options(cuda-hook PRIVATE LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/hook.map)
set_target_properties(cuda-hook PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/tally)
install(TARGETS cuda-hook DESTINATION ${CMAKE_INSTALL_LIBDIR}/tally)
