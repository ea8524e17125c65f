# cmake -DHEADER=operators.hpp -DLIST=operators.inc -P list_operators.cmake
# Lists each operator that a plugin can have a kernel for, as "aten::relu,".
file(READ ${HEADER} text)
string(REGEX MATCHALL "namespace opdock::plugin::[a-z]+ {\ninline constexpr Op<[^\n]*> [A-Za-z0-9_]+{"
  found "${text}")
list(TRANSFORM found REPLACE "namespace opdock::plugin::([a-z]+) .*> ([A-Za-z0-9_]+){" "\\1::\\2,\n")
file(WRITE ${LIST} ${found})
