cmake_minimum_required(VERSION 3.25)
project(shop CXX)
enable_testing()
find_package(GTest CONFIG REQUIRED)

add_executable(checks tests/checks.cpp)
add_executable(till_test tests/till_test.cpp)
target_link_libraries(till_test GTest::gtest_main)

function(shop_test name)
  add_test(NAME "${name}" COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
endfunction()

shop_test("cart (tea + cup)" checks "cart adds")
shop_test("cart (tea + cup) twice" checks "cart adds twice")
shop_test(stock.counts checks "stock counts")
shop_test(stock.syncs checks "stock syncs")
shop_test(stock.waits checks "stock waits")
shop_test(till till_test)
