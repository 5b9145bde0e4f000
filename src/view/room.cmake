# Joins page/ into one HTML text, which the room holds as a string. The scripts are modules so that the linter sees what
# each one uses. In the page they are one script, so their top-level names must differ.
file(GLOB scripts CONFIGURE_DEPENDS ${folder}/page/*.js)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts} ${folder}/page/page.html ${folder}/page/page.css)
set(script "")
foreach(file ${scripts})
  file(READ ${file} text)
  string(APPEND script "\n${text}")
endforeach()
string(REGEX REPLACE "\nimport [^\n]*" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")
file(READ ${folder}/page/page.css style)
file(READ ${folder}/page/page.html page)
string(REPLACE "/*style*/" "${style}" page "${page}")
string(REPLACE "/*script*/" "${script}" page "${page}")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/view/empty_page.cpp @ONLY CONTENT
     "namespace tileprobe::view {\nconst char* empty_page() { return R\"page(@page@)page\"; }\n}  // namespace tileprobe::view\n")
target_sources(view PRIVATE ${PROJECT_BINARY_DIR}/view/empty_page.cpp)
