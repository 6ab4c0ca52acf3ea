# Finds the CUDA toolkit's headers, and lists what they declare so that the stand-in libraries can export all of it.

find_program(WARPGRIND_NVCC nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
             ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/toolkit PATH_SUFFIXES bin)
if(WARPGRIND_NVCC)
  file(REAL_PATH ${WARPGRIND_NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH nvcc_folder)
endif()
# With no toolkit, a build by pip finds the wheels that pyproject.toml asks for.
find_path(WARPGRIND_CUDA_INCLUDE_DIR cuda_runtime_api.h HINTS ${nvcc_folder}/..
          PATHS ${CMAKE_PREFIX_PATH} NO_CMAKE_PATH
          PATH_SUFFIXES include targets/x86_64-linux/include nvidia/cu13/include REQUIRED)

# Writes each item of `lines` as a line of `output`, which keeps its date where nothing changes.
function(warpgrind_write_lines output lines)
  list(REMOVE_DUPLICATES lines)
  list(JOIN lines "\n" text)
  file(CONFIGURE OUTPUT ${output} CONTENT "${text}\n")
endfunction()

# Gives every match of `pattern` in the named headers, rewritten as `replacement`. A missing header has none.
function(warpgrind_match_headers result pattern replacement)
  set(all "")
  foreach(header ${ARGN})
    cmake_path(ABSOLUTE_PATH header BASE_DIRECTORY ${WARPGRIND_CUDA_INCLUDE_DIR})
    if(EXISTS ${header})
      file(READ ${header} text)
      string(REGEX MATCHALL "${pattern}" matches "${text}")
      list(TRANSFORM matches REPLACE "${pattern}" "${replacement}")
      list(APPEND all ${matches})
    endif()
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
endfunction()

# The functions whose names start with `prefix`. In NVIDIA's headers a calling convention, or else a status, comes first.
function(warpgrind_find_functions result prefix)
  set(pattern "(API|nvrtcResult|char ?\\*)[ \n]+(${prefix}[A-Za-z0-9_]*) *\\(")
  warpgrind_match_headers(lines "${pattern}" "WARPGRIND_FUNCTION(\\2)" ${ARGN})
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

function(warpgrind_list_per_thread_twins output)
  warpgrind_match_headers(streams "_PTSZ\\((cuda[A-Za-z0-9_]+)\\)" "WARPGRIND_TWIN(\\1, _ptsz)" cuda_runtime_api.h)
  warpgrind_match_headers(defaults "_PTDS\\((cuda[A-Za-z0-9_]+)\\)" "WARPGRIND_TWIN(\\1, _ptds)" cuda_runtime_api.h)
  warpgrind_write_lines(${output} "${streams};${defaults}")
endfunction()

function(warpgrind_list_driver_error_names output)
  warpgrind_match_headers(lines "(CUDA_ERROR_[A-Z0-9_]+) += +([0-9]+)" "WARPGRIND_ERROR(\\1, \\2)" cuda.h)
  warpgrind_write_lines(${output} "${lines}")
endfunction()

function(warpgrind_list_error_names output)
  warpgrind_match_headers(lines "(cudaError[A-Za-z]+) += +([0-9]+)" "WARPGRIND_ERROR(\\1, \\2)" driver_types.h)
  warpgrind_write_lines(${output} "${lines}")
endfunction()
