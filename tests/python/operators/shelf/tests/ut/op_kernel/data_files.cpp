#include "data_files.h"

#include <cstdio>

void read_file(const char* path, void* data, size_t bytes) {
  if (FILE* file = fopen(path, "rb")) {
    fread(data, 1, bytes, file);
    fclose(file);
  }
}

void write_file(const char* path, const void* data, size_t bytes) {
  if (FILE* file = fopen(path, "wb")) {
    fwrite(data, 1, bytes, file);
    fclose(file);
  }
}
