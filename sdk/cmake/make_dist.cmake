# cmake -DBUILD=FOLDER -DDIST=FOLDER -DARCHIVE=NAME.tar.gz -P make_dist.cmake
#
# Installs a finished build in DIST, which it replaces, together with every library that it needs
# but glibc's, and packs that as the folder NAME. Nothing in it looks outside it.
cmake_minimum_required(VERSION 3.25)

set(most_bytes 40000000)
# Compiled in, so no library file leads to them.
set(header_packages cli11 dlpack indicators inja libboost-headers nlohmann_json)

load_cache(${BUILD} READ_WITH_PREFIX "" CMAKE_OBJDUMP CMAKE_STRIP)
set(CMAKE_GET_RUNTIME_DEPENDENCIES_PLATFORM linux+elf)
set(CMAKE_GET_RUNTIME_DEPENDENCIES_TOOL objdump)
set(CMAKE_GET_RUNTIME_DEPENDENCIES_COMMAND ${CMAKE_OBJDUMP})

# Copies the licences of the conda package that `record` describes.
function(add_licences record)
  file(READ ${record} json)
  foreach(key name version license extracted_package_dir)
    string(JSON ${key} GET "${json}" ${key})
  endforeach()
  file(GLOB texts ${extracted_package_dir}/info/licenses/*)
  # GCC's packages have theirs among the installed files.
  string(REGEX MATCHALL "\"share/licenses/[^\"]+" installed "${json}")
  list(TRANSFORM installed REPLACE "^\"" ${environment}/)
  if(NOT texts AND NOT installed)
    message(FATAL_ERROR "There is no licence of ${name} in ${extracted_package_dir}. "
      "Delete ${environment}, so that ./dev installs its packages again.")
  endif()
  if(license MATCHES GPL-3)
    # Those hold only the exception, and the compiler's manual has the licence itself.
    list(APPEND texts ${environment}/share/man/man7/gpl.7)
  endif()
  file(COPY ${texts} ${installed} DESTINATION ${DIST}/share/opdock/licences/${name})
  file(APPEND ${DIST}/share/opdock/licences/README.md "| ${name} | ${version} | ${license} |\n")
endfunction()

file(REMOVE_RECURSE ${DIST} ${ARCHIVE})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --prefix ${DIST}
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(READ ${DIST}/lib/cmake/opdock/dependency_folder.txt dependency_folder)
file(REMOVE ${DIST}/lib/cmake/opdock/dependency_folder.txt)
cmake_path(GET dependency_folder PARENT_PATH environment)
if(NOT EXISTS ${environment}/conda-meta)
  message(FATAL_ERROR "A distribution takes its libraries and their licences from a conda "
    "environment, and ${environment} is none. Use ./dev dist.")
endif()

file(GLOB programs ${DIST}/bin/*)
file(GLOB libraries ${DIST}/lib/*.so)
file(GLOB plugins ${DIST}/lib/opdock/*.so)
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${programs} LIBRARIES ${libraries} MODULES ${plugins}
  RESOLVED_DEPENDENCIES_VAR dependencies
  PRE_EXCLUDE_REGEXES ^libopdock_ ^ld-linux "^lib(c|m|mvec|dl|pthread|rt)\\.so")

file(GLOB records ${environment}/conda-meta/*.json)
# These hold no library that is needed, and are long to read.
list(FILTER records EXCLUDE REGEX "/(libboost-headers|sysroot|cmake|g(cc|xx)_impl)[^/]*$")
set(packages "")
foreach(dependency IN LISTS dependencies)
  cmake_path(GET dependency FILENAME soname)
  file(REAL_PATH ${dependency} file)
  file(COPY_FILE ${file} ${DIST}/lib/${soname})
  list(APPEND libraries ${DIST}/lib/${soname})

  file(REAL_PATH ${environment} root)
  cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${root})
  set(owner "")
  foreach(record IN LISTS records)
    file(READ ${record} json)
    string(FIND "${json}" "\"${file}\"" place)
    if(place GREATER -1)
      set(owner ${record})
    endif()
  endforeach()
  if(NOT owner)
    message(FATAL_ERROR "${dependency} is from no package of ${environment}, so its licence is "
      "unknown. Add its package to environment.yml.")
  endif()
  list(APPEND packages ${owner})
endforeach()
foreach(package IN LISTS header_packages)
  file(GLOB record ${environment}/conda-meta/${package}-[0-9]*.json)
  list(APPEND packages ${record})
endforeach()

file(WRITE ${DIST}/share/opdock/licences/README.md
  "# Other people's code in this folder\n\n"
  "These are conda-forge's builds, stripped of symbols. The recipe of each, at "
  "https://github.com/conda-forge, leads to its source.\n\n"
  "| Package | Version | Licence |\n|---|---|---|\n")
list(REMOVE_DUPLICATES packages)
list(SORT packages)
foreach(record IN LISTS packages)
  add_licences(${record})
endforeach()

execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded ${programs} ${libraries} ${plugins}
  COMMAND_ERROR_IS_FATAL ANY)
foreach(file IN LISTS programs libraries plugins)
  cmake_path(GET file PARENT_PATH folder)
  file(RELATIVE_PATH to_libraries ${folder} ${DIST}/lib)
  string(REGEX REPLACE "/$" "" rpath "$ORIGIN/${to_libraries}")
  # READ_ELF sets only what the file has. One with no rpath needs only glibc.
  unset(old_rpath)
  unset(old_runpath)
  file(READ_ELF ${file} RPATH old_rpath RUNPATH old_runpath)
  if(old_rpath OR old_runpath)
    file(RPATH_SET FILE ${file} NEW_RPATH ${rpath})
  endif()
endforeach()

# Under its own name for a moment, so that the archive unpacks into a folder that says what it is.
cmake_path(GET ARCHIVE FILENAME name)
string(REPLACE .tar.gz "" name ${name})
cmake_path(GET DIST PARENT_PATH parent)
file(REMOVE_RECURSE ${parent}/dist.packing)
file(MAKE_DIRECTORY ${parent}/dist.packing)
file(RENAME ${DIST} ${parent}/dist.packing/${name})
execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf ${ARCHIVE} ${name}
  WORKING_DIRECTORY ${parent}/dist.packing COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${parent}/dist.packing/${name} ${DIST})
file(REMOVE_RECURSE ${parent}/dist.packing)

file(SIZE ${ARCHIVE} bytes)
if(bytes GREATER most_bytes)
  message(FATAL_ERROR "${ARCHIVE} has ${bytes} bytes, and may have ${most_bytes}")
endif()
message(STATUS "Made ${DIST} and ${ARCHIVE} (${bytes} bytes)")
