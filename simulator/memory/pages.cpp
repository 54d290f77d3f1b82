#include "simulator/memory/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>
#include <vector>

namespace wf::sim {
namespace {

constexpr std::align_val_t cache_line{64};
constexpr int lazy_mapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

Pages::Pages(std::size_t bytes) : size_(bytes) {
  if (bytes < mapped_from) {
    data_ = static_cast<std::byte*>(operator new(bytes, cache_line));
    std::memset(data_, 0, bytes);
    return;
  }
  void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, lazy_mapping, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  // Huge pages spare a large tensor its TLB misses, but each scattered element of a giant one would
  // cost megabytes.
  if (bytes >= std::size_t{1} << 28) {
    madvise(mapped, bytes, MADV_NOHUGEPAGE);
  } else if (bytes >= std::size_t{8} << 20) {
    madvise(mapped, bytes, MADV_HUGEPAGE);
  }
  data_ = static_cast<std::byte*>(mapped);
}

Pages::~Pages() {
  if (size_ < mapped_from) {
    operator delete(data_, cache_line);
  } else {
    munmap(data_, size_);
  }
}

void Pages::seal() {
  madvise(data_, size_, MADV_DONTNEED);
  mprotect(data_, size_, PROT_NONE);
}

void zero_pages(void* first, std::size_t bytes) {
  auto* begin = static_cast<std::byte*>(first);
  if (bytes <= std::size_t{64} << 20) {
    std::memset(begin, 0, bytes);
    return;
  }
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(first) % page_bytes();
  const std::size_t tail = (bytes - head) % page_bytes();
  std::memset(begin, 0, head);
  madvise(begin + head, bytes - head - tail, MADV_DONTNEED);
  std::memset(begin + bytes - tail, 0, tail);
}

std::size_t resident_bytes(const void* first, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  const std::size_t head = address % page_bytes();
  std::vector<unsigned char> pages((head + bytes + page_bytes() - 1) / page_bytes());
  if (mincore(reinterpret_cast<void*>(address - head), head + bytes, pages.data()) != 0) {
    return bytes;
  }
  return page_bytes() * std::ranges::count_if(pages, [](unsigned char page) { return page & 1; });
}

}  // namespace wf::sim
