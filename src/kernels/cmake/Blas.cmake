# Defines the target seatrial_blas and the list blas_libraries, or warns if no BLAS provides dgemm.

include(CheckFunctionExists)

set(blas_libraries "")
foreach(item IN LISTS SEATRIAL_BLAS_LIBRARIES)
  if(item MATCHES "^-.* -")
    separate_arguments(item UNIX_COMMAND "${item}")
  endif()
  list(APPEND blas_libraries ${item})
endforeach()

if(NOT blas_libraries)
  find_package(BLAS)
  if(BLAS_FOUND)
    set(blas_libraries ${BLAS_LINKER_FLAGS} ${BLAS_LIBRARIES})
  endif()
endif()

# Checked afresh each time: the libraries may have changed since the last configuration.
unset(SEATRIAL_HAVE_DGEMM CACHE)
set(CMAKE_REQUIRED_LIBRARIES ${blas_libraries} ${OpenMP_C_LIBRARIES} m)
check_function_exists(${SEATRIAL_BLAS_PREFIX}dgemm_ SEATRIAL_HAVE_DGEMM)
unset(CMAKE_REQUIRED_LIBRARIES)

if(NOT SEATRIAL_HAVE_DGEMM)
  message(WARNING "No usable BLAS, so ${kernel} is not built: ${SEATRIAL_BLAS_PREFIX}dgemm_ does not link with "
    "'${blas_libraries}'. Set SEATRIAL_BLAS_LIBRARIES and SEATRIAL_BLAS_PREFIX.")
  return()
endif()

add_library(seatrial_blas STATIC blas/blas.c)
target_compile_definitions(seatrial_blas PRIVATE "BLAS_PREFIX=${SEATRIAL_BLAS_PREFIX}")
target_link_libraries(seatrial_blas PRIVATE ${blas_libraries} ${CMAKE_DL_LIBS} m)
