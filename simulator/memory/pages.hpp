// Zeroed memory that costs only the pages that are touched.
#pragma once

#include <cstddef>
#include <utility>

namespace wf::sim {

class Pages {
 public:
  Pages() = default;
  /// Aligned to 64 bytes, and to a page from `mapped_from` bytes on. Throws std::bad_alloc.
  explicit Pages(std::size_t bytes);
  Pages(Pages&& other) noexcept { *this = std::move(other); }
  Pages& operator=(Pages&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages();

  static constexpr std::size_t mapped_from = std::size_t{64} << 10;

  template <typename T = std::byte>
  [[nodiscard]] T* data() const {
    return reinterpret_cast<T*>(data_);
  }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Gives mapped pages back, and keeps their addresses reserved and inaccessible.
  void seal();

 private:
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

/// Zeroes part of a `Pages`. A huge range is not touched.
void zero_pages(void* first, std::size_t bytes);

/// How much of the range has been touched, in whole pages.
std::size_t resident_bytes(const void* first, std::size_t bytes);

}  // namespace wf::sim
