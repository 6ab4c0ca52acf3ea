find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h REQUIRED)
find_library(LIBDW_LIBRARY dw REQUIRED)

warpgrind_part(report warpgrind_arch warpgrind_wire ${LIBDW_LIBRARY})
target_include_directories(warpgrind_report PRIVATE ${LIBDW_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})

# `warpgrind explain` prints the manual's own page.
set(lessons_page ${PROJECT_SOURCE_DIR}/docs/kinds.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lessons_page})
file(READ ${lessons_page} lessons)
file(CONFIGURE OUTPUT lessons_page.inc CONTENT "R\"page(@lessons@)page\"\n" @ONLY)
file(CONFIGURE OUTPUT version.inc CONTENT "\"@PROJECT_VERSION@\"\n" @ONLY)

foreach(asset page.css page.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS html/${asset})
  file(READ html/${asset} text)
  file(CONFIGURE OUTPUT ${asset}.inc CONTENT "R\"asset(@text@)asset\"\n" @ONLY)
endforeach()
