cmake_minimum_required(VERSION 3.20)

set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
project(seatrial-kernels LANGUAGES C)

set(SEATRIAL_KERNELS "" CACHE STRING "Kernels to build (default: all)")
set(SEATRIAL_BLAS_LIBRARIES "" CACHE STRING "BLAS files or link flags (default: FindBLAS)")
set(SEATRIAL_BLAS_PREFIX "" CACHE STRING "Prefix of the BLAS library's symbols")
option(SEATRIAL_WERROR "Treat warnings as errors" OFF)
option(SEATRIAL_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

include(cmake/CompilerFlags.cmake)
include(cmake/RunPath.cmake)

find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP COMPONENTS C)

file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(common STATIC ${common_sources})
target_link_libraries(common PUBLIC MPI::MPI_C m)
set_source_files_properties(common/kernel.c PROPERTIES COMPILE_DEFINITIONS
  "SEATRIAL_COMPILER=\"${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}\"")
if(OpenMP_C_FOUND)
  target_link_libraries(common PUBLIC OpenMP::OpenMP_C)
else()
  message(WARNING "No OpenMP: the kernels will run one thread per rank.")
  if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
    target_compile_options(common PUBLIC -Wno-unknown-pragmas)
  endif()
endif()

file(GLOB known_kernels CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" *.c)
list(TRANSFORM known_kernels REPLACE "\\.c$" "")
list(APPEND known_kernels tuned.so profile.so)
set(kernels ${SEATRIAL_KERNELS})
if(NOT kernels)
  set(kernels ${known_kernels})
endif()
list(REMOVE_DUPLICATES kernels)

if("dgemm" IN_LIST kernels)
  include(cmake/Blas.cmake)
  if(NOT TARGET seatrial_blas)
    list(REMOVE_ITEM kernels dgemm)
  endif()
endif()

if("tuned.so" IN_LIST kernels)
  list(REMOVE_ITEM kernels tuned.so)
  include(cmake/Tuned.cmake)
endif()

if("profile.so" IN_LIST kernels)
  list(REMOVE_ITEM kernels profile.so)
  include(cmake/Profile.cmake)
endif()

foreach(kernel IN LISTS kernels)
  if(NOT kernel IN_LIST known_kernels)
    list(JOIN known_kernels ", " choices)
    message(FATAL_ERROR "SEATRIAL_KERNELS: no kernel '${kernel}'; choose from ${choices}.")
  endif()
  file(GLOB parts CONFIGURE_DEPENDS ${kernel}/*.c)
  add_executable(seatrial-${kernel} ${kernel}.c ${parts})
  target_link_libraries(seatrial-${kernel} PRIVATE common)
  seatrial_add_run_paths(seatrial-${kernel} ${MPI_C_LIBRARIES} ${OpenMP_C_LIBRARIES})
  install(TARGETS seatrial-${kernel} RUNTIME DESTINATION bin)
endforeach()

if(TARGET seatrial-allreduce)
  target_link_libraries(seatrial-allreduce PRIVATE ${CMAKE_DL_LIBS})
endif()

if(TARGET seatrial-dgemm)
  # Libraries start in reverse link order. A BLAS with its own threads must start before the OpenMP runtime
  # binds the main thread, or all of them inherit that one CPU.
  target_link_libraries(seatrial-dgemm PRIVATE ${OpenMP_C_LIBRARIES} seatrial_blas)
  seatrial_add_run_paths(seatrial-dgemm ${blas_libraries})
endif()
