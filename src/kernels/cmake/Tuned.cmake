# The preload library that applies a tuning. It installs among the programs, where the pipeline looks for it.

file(GLOB tuned_sources CONFIGURE_DEPENDS tuned/*.c)
add_library(seatrial-tuned MODULE ${tuned_sources} common/rabenseifner.c)
# Hidden, so that none of its names can clash with one of the program's.
set_target_properties(seatrial-tuned PROPERTIES PREFIX "" SUFFIX ".so" C_VISIBILITY_PRESET hidden)
target_link_libraries(seatrial-tuned PRIVATE MPI::MPI_C)
seatrial_add_run_paths(seatrial-tuned ${mpi_run_paths})
install(TARGETS seatrial-tuned LIBRARY DESTINATION bin
  PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
