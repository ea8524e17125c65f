# Installs Opdock, then builds and runs the examples in the docs as projects of their own.
cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text ERROR_VARIABLE text RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} gave ${status}:\n${text}")
  endif()
  set(output "${text}" PARENT_SCOPE)
endfunction()

# Makes and builds the project `name` from a page's first CMake block and first block of `language`.
# A fifth argument is the text that the latter must start with.
function(build_example name page language source)
  file(READ ${DOCS}/${page} text)
  string(REGEX MATCH "```${language}\n(${ARGN}[^`]*)```" found "${text}")
  file(WRITE ${SCRATCH}/${name}/${source}.${language} "${CMAKE_MATCH_1}")
  string(REGEX MATCH "```cmake\n([^`]*)```" found "${text}")
  string(REPLACE ${source}.cpp ${source}.${language} project "${CMAKE_MATCH_1}")
  file(WRITE ${SCRATCH}/${name}/CMakeLists.txt "${project}")
  run(${CMAKE_COMMAND} -S ${SCRATCH}/${name} -B ${SCRATCH}/${name}/build -G ${GENERATOR}
      -DCMAKE_PREFIX_PATH=${SCRATCH}/prefix -DCMAKE_C_COMPILER=${CC} -DCMAKE_CXX_COMPILER=${CXX})
  run(${CMAKE_COMMAND} --build ${SCRATCH}/${name}/build)
endfunction()

unset(ENV{OPDOCK_CONFIG})
set(ENV{XDG_CONFIG_HOME} /nonexistent)
file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/prefix)

foreach(language cpp c)
  build_example(plugin_${language} plugins.md ${language} acme)
  run(${SCRATCH}/prefix/bin/opdock conform ${SCRATCH}/plugin_${language}/build/libacme.so --op relu)
endforeach()

build_example(device plugins.md cpp acme "#include <opdock/plugin/device.hpp>")
run(${SCRATCH}/prefix/bin/opdock conform ${SCRATCH}/device/build/libacme.so --op relu)

build_example(program cpp.md cpp example)
run(${SCRATCH}/program/build/example)
if(NOT output MATCHES "^float32\\[8\\] {(1|1\\.0000[0-9]*|0\\.9999[0-9]*), ")
  message(FATAL_ERROR "the rows of a softmax do not sum to 1: ${output}")
endif()
