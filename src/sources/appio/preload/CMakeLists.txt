# Only a program that asks for it has this library, so no other program's calls are changed.
add_library(tally-appio SHARED measure.c wrappers.c)
target_link_libraries(tally-appio PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(tally-appio PROPERTIES INSTALL_RPATH "")
tally_link_library(tally-appio appio.map)
