cmake_minimum_required(VERSION 3.16)
project(shift LANGUAGES ASC CXX)
add_library(shift_ops SHARED shift_kernel.asc shift_torch.cpp)
