cmake_minimum_required(VERSION 3.25)
project(stock C)

add_library(shelves src/shelves.c)
