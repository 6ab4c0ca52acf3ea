# The hooks run in the user's own interpreter, from lib/warpgrind/python.
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py *.sh)
foreach(file IN LISTS files)
  set(copy ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python/${file})
  add_custom_command(OUTPUT ${copy} DEPENDS ${file}
                     COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${copy})
  list(APPEND copies ${copy})
endforeach()
add_custom_target(python_hooks ALL DEPENDS ${copies})
