add_library(sde_objects OBJECT counting_set.c reading.c recorder.c registry.c tool_calls.c)
target_include_directories(sde_objects PRIVATE ${PROJECT_SOURCE_DIR}/include/papi)

add_library(sde SHARED $<TARGET_OBJECTS:sde_objects>)
target_include_directories(sde INTERFACE ${PROJECT_SOURCE_DIR}/include/papi)
target_link_libraries(sde PRIVATE tally_support)
set_target_properties(sde PROPERTIES VERSION 1.0 SOVERSION 1 INSTALL_RPATH "")
tally_link_library(sde sde.map)
tally_add_archive(sde "papi_sde_*;sde_ti_*;_sde_be_verbose;_sde_debug" sde_objects)
