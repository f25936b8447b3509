# Writes the linker's version script for libironsand.so. It runs with `cmake -P` before each link:
#   -DHEADERS=FOLDER -DOBJECTS=FILE-THAT-LISTS-THEM -DOUTPUT=FILE -DNM=PROGRAM -DCXXFILT=PROGRAM
#
# A symbol gets the version IRONSAND if the public headers declare all of the library's names in it.
# The rest of the library's own symbols get IRONSAND_PRIVATE, for the bindings, the stand-ins and the
# tests. Whatever comes from std, fmt, Highway or nlohmann/json is not exported.
cmake_minimum_required(VERSION 3.22)

# Sets public_NAME for each class, function and variable of a header, and hidden_NAME for each nested
# class that it only declares. In a formatted header, what a namespace holds starts in column 0.
macro(read_public_names header)
  file(READ ${header} text)
  string(REGEX REPLACE "[][;]" "@" text "${text}")  # These would split or join a list's items.
  # A namespace of one line declares an internal class, and has no comment at its end.
  string(REGEX REPLACE "namespace [a-z]+ {\n[^\n]*\n}\n" "" text "${text}")
  string(REGEX MATCHALL "\n([A-Za-z@][^\n]*|}  // namespace|  (class|struct) [A-Za-z]+@)" lines "${text}")
  set(scopes "")
  foreach(line IN LISTS lines)
    list(JOIN scopes "::" scope)
    if(line MATCHES "^\nnamespace ([a-z0-9_:]+)")
      list(APPEND scopes ${CMAKE_MATCH_1})
    elseif(line MATCHES "^\n}")
      list(POP_BACK scopes)
    elseif(line MATCHES "^\n  [a-z]+ ([A-Za-z]+)")
      set(hidden_${class}::${CMAKE_MATCH_1} ON)
    elseif(line MATCHES "^\n(class|struct|enum class|enum) ([A-Za-z0-9_:]+) .*[{:]")
      set(class ${scope}::${CMAKE_MATCH_2})
      set(public_${class} ON)
      unset(hidden_${class})
    elseif(line MATCHES "[ &*\n](operator)[^a-z_]")
      set(public_${scope}::operator ON)
    elseif(NOT line MATCHES "^\n(class|struct|template|using) ")
      string(REGEX REPLACE "<[^<>]*>" "" line "${line}")
      if(line MATCHES "([A-Za-z0-9_]+)(\\(| =|@$)")
        set(public_${scope}::${CMAKE_MATCH_1} ON)
      endif()
    endif()
  endforeach()
endmacro()

# Whether `name`, such as ironsand::Kernel::symbol, is a public name or a member of one.
function(is_public name result)
  set(found OFF)
  while(name MATCHES "::")
    if(DEFINED hidden_${name})
      set(found OFF)
      break()
    elseif(DEFINED public_${name})
      set(found ON)
    endif()
    string(REGEX REPLACE "::[^:]*$" "" name ${name})
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE headers ${HEADERS}/*.hpp)
foreach(header ${headers})
  read_public_names(${header})
endforeach()

# The symbols of namespace ironsand, with its classes' type information and its static variables.
# Callers have their own copies of inline functions, which are weak (W), so those are left out. An
# instance of a template (I...E) is weak too, but may have been made for other files to call.
file(STRINGS ${OBJECTS} objects)
set(own "N[KRO]*8ironsand[^ ]*")
execute_process(COMMAND ${NM} --portability --extern-only --defined-only ${objects}
                COMMAND grep -E "^_Z((T[HISVW]|GV|GVZ|Z)?${own} [^W]|${own}I[^ ]*EE[^ ]* W)"
                COMMAND cut -d " " -f 1
                COMMAND sort -u
                OUTPUT_FILE ${OUTPUT}.symbols COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CXXFILT} INPUT_FILE ${OUTPUT}.symbols OUTPUT_FILE ${OUTPUT}.signatures
                COMMAND_ERROR_IS_FATAL ANY)
file(STRINGS ${OUTPUT}.symbols symbols)
file(STRINGS ${OUTPUT}.signatures signatures)

set(public "")
set(private "")
foreach(symbol signature IN ZIP_LISTS symbols signatures)
  string(REGEX MATCHALL "ironsand(::[A-Za-z0-9_]+)+" names "${signature}")
  set(all_are_public OFF)
  foreach(name ${names})
    is_public(${name} all_are_public)
    if(NOT all_are_public)
      break()
    endif()
  endforeach()
  if(all_are_public)
    string(APPEND public "    ${symbol};\n")
  else()
    string(APPEND private "    ${symbol};\n")
  endif()
endforeach()
file(WRITE ${OUTPUT} "IRONSAND {\n  global:\n${public}};\n\n"
                     "IRONSAND_PRIVATE {\n  global:\n${private}  local:\n    *;\n};\n")
