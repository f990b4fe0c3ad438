cmake_minimum_required(VERSION 3.21)
project(shaders LANGUAGES NONE)

find_package(spirl 0.2 CONFIG REQUIRED)
find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)

# GLSL to SPIR-V, once. The depfile makes Ninja follow #include.
add_custom_command(OUTPUT scale.spv
  COMMAND "${GLSLANG}" -V --quiet "${PROJECT_SOURCE_DIR}/scale.comp" -o scale.spv --depfile scale.d
  DEPENDS scale.comp
  DEPFILE scale.d
  VERBATIM)

# Each variant is a step of its own, so Ninja runs them side by side, and only those that are out of date.
foreach(width 32 64 128)
  add_custom_command(OUTPUT scale_${width}.spv
    COMMAND spirl::spirl compile scale.spv -O --target-env vulkan1.1 --spec 0=${width} -o scale_${width}.spv
    DEPENDS scale.spv spirl::spirl
    VERBATIM)
  list(APPEND variants scale_${width}.spv)
endforeach()

add_custom_target(shaders ALL DEPENDS ${variants})
