// The bounds-checked functions of the C library that the vendor's toolkit brings along.
#pragma once

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

using errno_t = int;
#define EOK 0

inline errno_t memmove_s(void* to, size_t room, const void* from, size_t bytes) {
  if (to == nullptr || from == nullptr) return EINVAL;
  if (bytes > room) return ERANGE;
  memmove(to, from, bytes);
  return EOK;
}

inline errno_t memcpy_s(void* to, size_t room, const void* from, size_t bytes) {
  return memmove_s(to, room, from, bytes);
}

inline errno_t memset_s(void* to, size_t room, int value, size_t bytes) {
  if (to == nullptr) return EINVAL;
  memset(to, value, bytes < room ? bytes : room);
  return bytes > room ? ERANGE : EOK;
}

inline errno_t strncpy_s(char* to, size_t room, const char* from, size_t most) {
  if (to == nullptr || from == nullptr) return EINVAL;
  const size_t length = strnlen(from, most);
  if (length >= room) return ERANGE;
  memcpy(to, from, length);
  to[length] = '\0';
  return EOK;
}

inline errno_t strcpy_s(char* to, size_t room, const char* from) { return strncpy_s(to, room, from, room); }

inline errno_t strcat_s(char* to, size_t room, const char* from) {
  const size_t used = strnlen(to, room);
  return strcpy_s(to + used, room - used, from);
}

inline int vsnprintf_s(char* to, size_t room, size_t most, const char* format, va_list values) {
  const size_t size = most < room ? most + 1 : room;
  const int length = vsnprintf(to, size, format, values);
  return length < 0 || static_cast<size_t>(length) >= size ? -1 : length;
}

template <typename... Values>
int snprintf_s(char* to, size_t room, size_t most, const char* format, Values... values) {
  const size_t size = most < room ? most + 1 : room;
  const int length = snprintf(to, size, format, values...);
  return length < 0 || static_cast<size_t>(length) >= size ? -1 : length;
}

template <typename... Values>
int sprintf_s(char* to, size_t room, const char* format, Values... values) {
  return snprintf_s(to, room, room, format, values...);
}
