cmake_minimum_required(VERSION 3.26)
project(poprisk LANGUAGES CXX)

option(POPRISK_BENCHMARKS "Build the native benchmark, which needs Google Benchmark" OFF)
option(POPRISK_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
set(POPRISK_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(all_isas baseline avx2 avx512)
else()
  set(all_isas baseline)
endif()
set(POPRISK_ISAS "${all_isas}" CACHE STRING "Instruction sets to build, narrowest first")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Link-time optimisation would let wide instructions into the baseline's code.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

find_package(Threads REQUIRED)
find_package(Python 3.14 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(pybind11 CONFIG REQUIRED)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import pythran; print(pythran.get_include(), end='')"
  OUTPUT_VARIABLE xsimd_include COMMAND_ERROR_IS_FATAL ANY)

include_directories(csrc)
# Kernels fuse multiplies and adds themselves, so that scalar and vector paths round alike.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-psabi -ffp-contract=off -fno-math-errno
                    -fno-trapping-math $<$<BOOL:${POPRISK_WARNINGS_AS_ERRORS}>:-Werror>)
if(POPRISK_SANITIZE)
  # Poisoning the scope of every inlined vector makes the build five times slower.
  add_compile_options(-fsanitize=${POPRISK_SANITIZE} -fno-sanitize-recover=all
                      -fno-sanitize-address-use-after-scope)
  add_link_options(-fsanitize=${POPRISK_SANITIZE})
endif()

set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 warns of the undefined vectors in its own AVX-512 header. The other builds keep the check.
  list(APPEND avx512_flags -Wno-maybe-uninitialized -Wno-uninitialized)
endif()

foreach(isa IN LISTS POPRISK_ISAS)
  string(TOUPPER "${isa}" name)
  add_compile_definitions(POPRISK_HAS_${name})
endforeach()

file(GLOB core_sources CONFIGURE_DEPENDS csrc/core/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS csrc/simd/*.cpp csrc/kernels/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS csrc/bindings/*.cpp)

# The standard library's inline functions are compiled into every build, and the linker keeps the
# first copy that it meets. So objects are listed narrowest first, after the program's own.
add_library(core OBJECT ${core_sources})
add_library(native INTERFACE)
add_dependencies(native core)
set(native_objects $<TARGET_OBJECTS:core>)
foreach(isa IN LISTS POPRISK_ISAS)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${isa} PRIVATE POPRISK_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE ${${isa}_flags})
  target_include_directories(kernels_${isa} SYSTEM PRIVATE "${xsimd_include}")
  target_precompile_headers(kernels_${isa} PRIVATE <algorithm> <functional> <memory> <vector>
                            <xsimd/xsimd.hpp>)
  list(APPEND native_objects "$<FILTER:$<TARGET_OBJECTS:kernels_${isa}>,EXCLUDE,ch$>")
  add_dependencies(native kernels_${isa})
endforeach()
target_link_libraries(native INTERFACE ${native_objects} Threads::Threads)

pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_precompile_headers(_core PRIVATE <pybind11/pybind11.h>)
target_link_libraries(_core PRIVATE native Python::NumPy)
install(TARGETS _core DESTINATION poprisk)

if(POPRISK_BENCHMARKS)
  add_subdirectory(bench/native)
endif()
