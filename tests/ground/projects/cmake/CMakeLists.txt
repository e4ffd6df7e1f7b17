cmake_minimum_required(VERSION 3.25)
project(shop C)
include(ExternalProject)

add_executable(make_prices tools/make_prices.c)
add_custom_command(
  OUTPUT prices.h
  COMMAND make_prices "${PROJECT_SOURCE_DIR}/prices.txt" prices.h
  DEPENDS make_prices prices.txt
)

add_executable(till src/main.c src/cart.c prices.h)
target_include_directories(till PRIVATE "${PROJECT_BINARY_DIR}")

ExternalProject_Add(stock SOURCE_DIR "${PROJECT_SOURCE_DIR}/stock" INSTALL_COMMAND "" BUILD_ALWAYS ON)
