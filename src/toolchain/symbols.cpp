#include "toolchain/symbols.h"

#include <elf.h>

#include <cstring>

namespace tileprobe {
namespace {

template <typename Record>
Record record_at(std::string_view image, std::size_t offset) {
  Record record{};
  image.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
  return record;
}

}  // namespace

Symbols read_symbols(std::string_view image) {
  const auto header = record_at<Elf64_Ehdr>(image, 0);
  const auto section = [&](std::size_t index) {
    return record_at<Elf64_Shdr>(image, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  Symbols symbols;
  std::map<std::string, int> counts;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    for (std::size_t at = 0; table.sh_type == SHT_SYMTAB && at < table.sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = record_at<Elf64_Sym>(image, table.sh_offset + at);
      const int type = ELF64_ST_TYPE(symbol.st_info);
      if ((type != STT_FUNC && type != STT_OBJECT) || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= header.e_shnum)
        continue;
      const std::string_view rest = image.substr(section(table.sh_link).sh_offset + symbol.st_name);
      const std::string name(rest.substr(0, rest.find('\0')));
      symbols[{name, counts[name]++}] = {symbol.st_value, symbol.st_size,
                                         section(symbol.st_shndx).sh_type == SHT_NOBITS};
    }
  }
  return symbols;
}

}  // namespace tileprobe
