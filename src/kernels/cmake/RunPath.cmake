# Installed programs find the libraries they linked without LD_LIBRARY_PATH.

if(SEATRIAL_MPI_RUN_PATH)
  # The MPI's own folder must leave no trace in a program, also not in FindMPI's trials: a comma in it would split -Wl.
  set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
  list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_BUILD_WITH_INSTALL_RPATH)
else()
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# CMake by itself misses folders given as -L flags, and those that a module has put in LIBRARY_PATH.
function(seatrial_add_run_paths target)
  foreach(item IN LISTS ARGN)
    if(item MATCHES "^-L(.+)")
      set(folder "${CMAKE_MATCH_1}")
    elseif(IS_ABSOLUTE "${item}" AND item MATCHES "\\.so[.0-9]*$")
      cmake_path(GET item PARENT_PATH folder)
    else()
      continue()
    endif()
    # A system folder in the run path would shadow the folders after it.
    if(NOT folder MATCHES "^(/usr)?/lib(64)?(/[^/]+-linux-[^/]+)?/?$")
      set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "${folder}")
      set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH "${folder}")
    endif()
  endforeach()
endfunction()
