# The preload library that profiles a program. It installs among the programs, where the pipeline looks for it.

file(GLOB profile_sources CONFIGURE_DEPENDS profile/*.c)
add_library(seatrial-profile MODULE ${profile_sources} common/json.c common/numeric.c)
set_target_properties(seatrial-profile PROPERTIES PREFIX "" SUFFIX ".so" C_VISIBILITY_PRESET hidden)
# As one file it builds sooner and its calls are quicker. The hundreds of entries only pass their arguments on.
set_target_properties(seatrial-profile PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(profile/entries.c PROPERTIES COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-Og>")
set_source_files_properties(common/json.c common/numeric.c PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The MPI's header, but not its library: see profile/binding.h. A compiler wrapper names that all the same.
target_include_directories(seatrial-profile SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
target_compile_definitions(seatrial-profile PRIVATE ${MPI_C_COMPILE_DEFINITIONS})
target_link_options(seatrial-profile PRIVATE LINKER:--as-needed)
target_link_libraries(seatrial-profile PRIVATE ${CMAKE_DL_LIBS} pthread m)
install(TARGETS seatrial-profile LIBRARY DESTINATION bin
  PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
