# Runs the CMakeLists.txt of the current folder as a script, and prints what it tells its targets.
foreach(ignored project find_package find_library enable_language set_target_properties
        target_link_directories target_link_options link_directories set_source_files_properties install
        add_dependencies add_custom_command add_custom_target target_compile_features)
    cmake_language(EVAL CODE "function(${ignored})\nendfunction()")
endforeach()

function(npuscope_say kind target)
    list(REMOVE_ITEM ARGN PRIVATE PUBLIC INTERFACE SHARED STATIC OBJECT)
    message(STATUS "npuscope ${kind} ${target} ${ARGN}")
endfunction()

foreach(pair add_executable:sources add_library:sources target_sources:sources target_compile_definitions:define
        ascendc_compile_definitions:define ascendc_compile_options:options ascendc_include_directories:include
        target_compile_options:options target_include_directories:include target_link_libraries:links)
    string(REPLACE ":" ";" pair ${pair})
    list(GET pair 0 command)
    list(GET pair 1 kind)
    cmake_language(EVAL CODE "function(${command} target)\nnpuscope_say(${kind} \${target} \${ARGN})\nendfunction()")
endforeach()

foreach(pair add_definitions:define add_compile_definitions:define add_compile_options:options
        include_directories:include)
    string(REPLACE ":" ";" pair ${pair})
    list(GET pair 0 command)
    list(GET pair 1 kind)
    cmake_language(EVAL CODE "function(${command})\nnpuscope_say(${kind} * \${ARGN})\nendfunction()")
endforeach()

set(PROJECT_SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR})
include(${CMAKE_CURRENT_SOURCE_DIR}/CMakeLists.txt)
