# Installs Opdock, builds the installed copy of sim with a C compiler alone, and runs BERT on it.
cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

unset(ENV{OPDOCK_CONFIG})
set(ENV{XDG_CONFIG_HOME} /nonexistent)
set(prefix ${SCRATCH}/prefix)
set(examples ${prefix}/share/opdock/examples)

file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${prefix})
run(${CMAKE_COMMAND} -S ${examples}/sim -B ${SCRATCH}/build -G ${GENERATOR}
    -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_C_COMPILER=${CC})
run(${CMAKE_COMMAND} --build ${SCRATCH}/build)
execute_process(
  COMMAND ${prefix}/bin/opdock run ${examples}/bert.pt2 --backend ${SCRATCH}/build/libsim.so
    --fallback error --inputs ${examples}/bert.in.safetensors --expect ${examples}/bert.out.safetensors
  OUTPUT_VARIABLE report COMMAND_ERROR_IS_FATAL ANY)
if(NOT report MATCHES "device +sim:0")
  message(FATAL_ERROR "the model did not run on sim:\n${report}")
endif()
