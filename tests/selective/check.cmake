# Puts the selective libraries OPS and REFERENCE into a COPY of the BUILD, and runs MODELS there.
file(REMOVE_RECURSE ${COPY})
file(COPY ${BUILD}/bin/opdock DESTINATION ${COPY}/bin)
file(COPY ${BUILD}/lib DESTINATION ${COPY} PATTERN "*onednn*" EXCLUDE)

function(replace library selective)
  file(SIZE ${COPY}/lib/${library} full)
  file(SIZE ${selective} own)
  message(STATUS "${library}: ${own} bytes in place of ${full}")
  math(EXPR most "${full} * 9 / 10")
  if(own GREATER most)
    message(FATAL_ERROR "${library} has not shrunk by a tenth")
  endif()
  file(COPY_FILE ${selective} ${COPY}/lib/${library})
endfunction()
replace(libopdock_ops.so ${OPS})
replace(opdock/libreference.so ${REFERENCE})

function(expect status text)
  execute_process(COMMAND ${COPY}/bin/opdock ${ARGN}
    RESULT_VARIABLE own OUTPUT_VARIABLE said ERROR_VARIABLE said)
  if(NOT own STREQUAL status OR NOT said MATCHES "${text}")
    message(FATAL_ERROR "opdock ${ARGN} gave ${own}, and must give ${status} and \"${text}\":\n${said}")
  endif()
endfunction()

file(WRITE ${COPY}/reference.yaml "backends: [reference]\n")
file(WRITE ${COPY}/narrow.yaml "backends: [{name: sim, options: {narrow: true}}]\nfallback: error\n")
foreach(config reference narrow)
  expect(0 "" run ${MODELS}/bert.pt2 --config ${COPY}/${config}.yaml
    --inputs ${MODELS}/bert.in.safetensors --expect ${MODELS}/bert.out.safetensors)
endforeach()
expect(2 "aten::conv2d is left out of this build" run ${MODELS}/resnet18.pt2
  --config ${COPY}/reference.yaml --inputs ${MODELS}/resnet18.in.safetensors)
expect(0 "\"backends\": \\[\\]" ops aten::convolution --json --config ${COPY}/reference.yaml)
file(REMOVE_RECURSE ${COPY})
