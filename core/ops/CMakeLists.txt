file(GLOB schemas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/schemas/*.yaml)
if(OPDOCK_OPERATORS)
  set(only ONLY ${OPDOCK_OPERATORS})
endif()
opdock_generate(opdock ${schemas} ${only})
file(GLOB families CONFIGURE_DEPENDS decompose/*.cpp derive/*.cpp)

add_library(opdock_ops SHARED
  ${opdock_SOURCES}
  call/decomposed.cpp
  call/device_copy.cpp
  call/infer.cpp
  call/launch.cpp
  call/operand.cpp
  call/output.cpp
  call/pointwise.cpp
  call/stand_ins.cpp
  ${families}
  derivative.cpp
  generator.cpp
  host_data.cpp
  numbers.cpp)
add_dependencies(opdock_ops opdock_generated)
target_compile_options(opdock_ops PRIVATE ${OPDOCK_SHORT_LOOPS})
target_include_directories(opdock_ops PUBLIC include ${opdock_GENERATED}/host)
target_link_libraries(opdock_ops PUBLIC opdock_core)
# Operators call each other directly, and the registry points into the library.
target_link_options(opdock_ops PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
# A program that makes only boxed calls names none of its symbols, and still needs it.
target_link_options(opdock_ops INTERFACE
  LINKER:--push-state,--no-as-needed,$<TARGET_LINKER_FILE:opdock_ops>,--pop-state)
