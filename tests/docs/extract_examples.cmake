# Joins the `cpp` blocks of PAGE into one test, in SOURCE. A `text` block that comes next is what
# the block before it must print.
cmake_minimum_required(VERSION 3.25)

cmake_path(GET PAGE STEM name)
file(READ ${PAGE} rest)
set(line 1)

# Moves the text before `mark` from `rest` to `taken`, and drops the mark.
function(take_until mark)
  string(FIND "${rest}" "${mark}" at)
  if(at EQUAL -1)
    message(FATAL_ERROR "${PAGE}:${line}: a block does not end")
  endif()
  string(SUBSTRING "${rest}" 0 ${at} taken)
  string(LENGTH "${taken}${mark}" length)
  string(SUBSTRING "${rest}" ${length} -1 rest)
  string(REGEX REPLACE "[^\n]" "" breaks "${taken}${mark}")
  string(LENGTH "${breaks}" count)
  math(EXPR line "${line} + ${count}")
  return(PROPAGATE taken rest line)
endfunction()

set(body "")
while(rest MATCHES "```cpp\n")
  take_until("```cpp\n")
  string(APPEND body "printed.take();\n#line ${line} \"${PAGE}\"\n")
  take_until("```\n")
  string(APPEND body "${taken}")
  if(rest MATCHES "^\n*```text\n")
    take_until("```text\n")
    take_until("```\n")
    string(APPEND body "EXPECT_EQ(printed.take(), R\"page(${taken})page\");\n")
  endif()
endwhile()
if(body STREQUAL "")
  message(FATAL_ERROR "${PAGE} has no example")
endif()

file(WRITE ${SOURCE} "#include \"printed.hpp\"

using namespace opdock;

TEST(Examples, ${name}) {
test::Printed printed;
${body}}
")
