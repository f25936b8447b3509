# cmake -DOUTPUT=FILE.cpp -P embed.cmake joins this folder's files into the report's template.
set(here ${CMAKE_CURRENT_LIST_DIR})
file(READ ${here}/page.html page)
file(READ ${here}/page.css style)
set(script "\"use strict\";\n")
foreach(name parts wires array timeline kernels page)
  file(READ ${here}/${name}.js text)
  string(APPEND script "\n${text}")
endforeach()
string(REPLACE "<!-- style -->" "<style>\n${style}</style>" page "${page}")
string(REPLACE "<!-- script -->" "<script>\n${script}</script>" page "${page}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace ironsand::reporting {
using std::string_view_literals::operator\"\"sv;
extern constexpr std::string_view page_template = R\"page(${page})page\"sv;
}
")
