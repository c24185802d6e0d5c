# cmake -DOUTPUT=FILE -DINPUTS=A.tsv|B.tsv -P embed-tables.cmake
# Writes TABLE("A", "its text") for each file, without blank lines and comments. As one string each,
# they cost a program nothing until they are used.
string(REPLACE "|" ";" inputs "${INPUTS}")
set(all "")
foreach(input IN LISTS inputs)
  get_filename_component(name "${input}" NAME_WE)
  file(READ "${input}" text)
  string(REPLACE "\r" "" text "\n${text}")
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "\t" "\\t" text "${text}")
  string(REGEX REPLACE "\n#[^\n]*" "" text "${text}")
  string(REGEX REPLACE "\n+([^\n]+)" "\"\\1\\\\n\"\n" text "${text}")
  string(APPEND all "TABLE(\"${name}\",\n${text})\n")
endforeach()
file(WRITE "${OUTPUT}" "${all}")
