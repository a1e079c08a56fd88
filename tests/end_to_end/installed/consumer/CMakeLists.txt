cmake_minimum_required(VERSION 3.20)
project(consumer CXX)

find_package(recon 0.1 REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE recon::api)
