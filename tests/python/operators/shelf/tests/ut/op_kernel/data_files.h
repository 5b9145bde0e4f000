#pragma once

#include <cstddef>

void read_file(const char* path, void* data, size_t bytes);
void write_file(const char* path, const void* data, size_t bytes);
