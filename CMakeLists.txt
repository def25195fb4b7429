cmake_minimum_required(VERSION 3.20...4.1)
project(nextword LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(all_levels baseline x86-64-v3 x86-64-v4)
else()
  set(all_levels baseline)
endif()
set(NEXTWORD_LEVELS "${all_levels}" CACHE STRING "The CPU levels to build a module for")
option(NEXTWORD_WERROR "Treat compiler warnings as errors" OFF)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(FATAL_ERROR "nextword needs OpenMP. Install g++, or libomp beside Clang "
                      "(apt install libomp-dev; brew install libomp).")
endif()

find_path(EIGENCY_EIGEN Eigen/Core PATHS ${CMAKE_PREFIX_PATH} ${Python_SITEARCH}
          PATH_SUFFIXES eigency/eigen NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(EIGENCY_EIGEN)
  add_library(Eigen3::Eigen INTERFACE IMPORTED)
  target_include_directories(Eigen3::Eigen INTERFACE ${EIGENCY_EIGEN})
else()
  find_package(Eigen3 3.4...5 REQUIRED NO_MODULE)
endif()

include_directories(cpp)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${NEXTWORD_WERROR}>:-Werror>)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS cpp/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/cpp/bindings/[^/]*$")
file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/*.cpp)
list(FILTER binding_sources EXCLUDE REGEX "/probe.cpp$")

# The bindings are the slowest files to compile and hold no vector code, so all levels share them.
add_library(bindings OBJECT ${binding_sources})
target_link_libraries(bindings PRIVATE pybind11::module)
target_compile_definitions(bindings PRIVATE NEXTWORD_BINDINGS)
target_compile_options(bindings PRIVATE $<$<CONFIG:Release>:-O2>)

# One module per level: within one module, the linker could keep the wrong copy of a template.
foreach(level IN LISTS NEXTWORD_LEVELS)
  set(core core-${level})
  pybind11_add_module(${core} NO_EXTRAS ${engine_sources})
  target_link_libraries(${core} PRIVATE $<TARGET_OBJECTS:bindings> Eigen3::Eigen OpenMP::OpenMP_CXX)
  add_dependencies(${core} bindings)
  target_compile_definitions(${core} PRIVATE EIGEN_DONT_PARALLELIZE)
  target_compile_options(${core} PRIVATE -ffp-contract=fast -fno-math-errno)
  if(NOT level STREQUAL "baseline")
    target_compile_options(${core} PRIVATE -march=${level})
  endif()
  set_target_properties(${core} PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${level})
  install(TARGETS ${core} LIBRARY DESTINATION nextword/_levels/${level})
endforeach()

pybind11_add_module(_probe NO_EXTRAS cpp/bindings/probe.cpp)
target_compile_options(_probe PRIVATE -O1)
install(TARGETS _probe LIBRARY DESTINATION nextword)
