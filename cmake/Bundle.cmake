# Run at the end of a portable installation. It copies the shared libraries that our programs use into
# lib/warpgrind/private, all but those that every Linux has by the manylinux_2_28 standard.
cmake_minimum_required(VERSION 3.25...4.4)

set(prefix "@prefix@")
cmake_path(ABSOLUTE_PATH prefix BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}")
set(private "${prefix}/lib/warpgrind/private")
file(MAKE_DIRECTORY "${private}")

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(search_libraries_in folder file)
  run("@PATCHELF@" --force-rpath --set-rpath "${folder}" "${file}")
endfunction()

file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR libraries
     EXECUTABLES "@CMAKE_RUNTIME_OUTPUT_DIRECTORY@/warpgrind" "@CMAKE_LIBRARY_OUTPUT_DIRECTORY@/warpgrind-source"
     LIBRARIES "@CMAKE_LIBRARY_OUTPUT_DIRECTORY@/libwarpgrind_cudart.so"
     PRE_EXCLUDE_REGEXES "^(ld-linux-x86-64|lib(c|m|dl|rt|pthread|gcc_s|z))\\.so")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  run("@CMAKE_STRIP@" --strip-unneeded "${library}" -o "${private}/${name}")
  search_libraries_in("$ORIGIN" "${private}/${name}")
  # Clang needs a newer C++ library than the standard promises, so that comes along too. Its symbol versions get names
  # of the same length that no system's copy has. What is left under the usual names is then what the system must give.
  run(env LC_ALL=C sed --null-data --in-place -e "s/^GLIBCXX_3\\.4/PRIVCXX_3.4/" -e "s/^CXXABI_1\\.3/PRVABI_1.3/"
      "${private}/${name}")
endforeach()

file(GLOB runtime "${prefix}/lib/warpgrind/*.so")
foreach(library IN LISTS runtime)
  search_libraries_in("$ORIGIN:$ORIGIN/private" "${library}")
endforeach()
file(GLOB fronts "${prefix}/lib/warpgrind/front*/*")
foreach(library IN LISTS fronts)
  search_libraries_in("$ORIGIN/.." "${library}")
endforeach()
search_libraries_in("$ORIGIN/../lib/warpgrind/private" "${prefix}/bin/warpgrind")
search_libraries_in("$ORIGIN/private" "${prefix}/lib/warpgrind/warpgrind-source")

# The licences of what came along, headers included. conda keeps each with the unpacked package.
foreach(package libllvm22 libclang13 elfutils fmt libutf8proc libxml2-16 libiconv zstd lz4-c liblzma bzip2
                cli11 eigen libhwy nlohmann_json xxhash)
  file(GLOB record "@environment@/conda-meta/${package}-[0-9]*.json")
  file(READ "${record}" text)
  string(JSON unpacked GET "${text}" extracted_package_dir)
  file(COPY "${unpacked}/info/licenses/" DESTINATION "${prefix}/share/doc/warpgrind/${package}")
endforeach()
file(COPY "@environment@/share/licenses/libstdc++" DESTINATION "${prefix}/share/doc/warpgrind")
