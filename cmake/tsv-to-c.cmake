# cmake -DOUTPUT=FILE -DINPUTS=A.tsv|B.tsv -P tsv-to-c.cmake
# Writes ROW("first field", "second field", ...) for each line that is not blank or a comment.
string(REPLACE "|" ";" inputs "${INPUTS}")
set(text "")
foreach(input IN LISTS inputs)
  file(READ "${input}" content)
  string(APPEND text "\n${content}")
endforeach()

string(REPLACE "\r" "" text "${text}")
string(REPLACE "\\" "\\\\" text "${text}")
string(REPLACE "\"" "\\\"" text "${text}")
string(REGEX REPLACE "\n#[^\n]*" "" text "${text}")
string(REPLACE "\t" "\", \"" text "${text}")
string(REGEX REPLACE "\n+([^\n]+)" "ROW(\"\\1\")\n" text "${text}")
file(WRITE "${OUTPUT}" "${text}")
