// ---- Buffers, and what their elements must be ---------------------------------------------------
namespace wf::repro {

enum Role : std::uint8_t { input, output, grad_output, grad_input, saved };
enum Rule : std::uint8_t { within, within_or_nan, same_bits, unjudged };

/// An element passes if it is the rounding of something within `value` ± `allowance`.
struct Want {
  Rule rule;
  double value;
  double allowance;
  std::uint64_t bits;
};

struct Operand {
  Role role;
  std::string name;
  DType dtype;
  Shape shape;
  Shape strides;
  std::int64_t offset = 0;
  const char* on = nullptr;               // The tensor whose buffer this one shares, if any.
  const std::uint64_t* values = nullptr;  // The bits of what is given, in row-major order.
  const Want* wants = nullptr;            // For a result.
};

struct Scenario {
  Attrs attrs;
  std::vector<Operand> operands;
  std::vector<std::string> required_gradients;
  bool must_refuse = false;
  bool has_backward = false;
};

inline Launch forward_launcher = nullptr;
inline Launch backward_launcher = nullptr;
inline bool choose(Launch forward, Launch backward = nullptr) {
  forward_launcher = forward;
  backward_launcher = backward;
  return true;
}

struct Failure {
  std::string what;
};

inline void check(cudaError_t error, const std::string& during) {
  if (error != cudaSuccess) throw Failure{during + " gave " + cudaGetErrorName(error)};
}

/// The bits of a float's fraction and of its exponent.
inline std::pair<int, int> format_of(DType dtype) {
  constexpr std::pair<int, int> formats[] = {{10, 5}, {7, 8}, {23, 8}, {52, 11}};
  return formats[static_cast<int>(dtype)];
}

inline double decode(DType dtype, std::uint64_t bits) {
  const int unused = 64 - 8 * size_of(dtype);
  if (dtype >= uint8) return static_cast<double>(bits);
  if (dtype >= int8)
    return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
  const auto [fraction, exponent] = format_of(dtype);
  const int top = (1 << exponent) - 1;
  const int field = bits >> fraction & top;
  const std::uint64_t one = std::uint64_t{1} << fraction;
  const double size = field == top ? (bits % one == 0 ? INFINITY : NAN)
                                   : std::ldexp(static_cast<double>(bits % one + (field ? one : 0)),
                                                std::max(field, 1) - top / 2 - fraction);
  return bits >> (fraction + exponent) ? -size : size;
}

inline double rounded(DType dtype, double value) {
  if (!is_floating(dtype) || value == 0 || !std::isfinite(value)) return std::nearbyint(value);
  const auto [fraction, exponent] = format_of(dtype);
  const int bias = (1 << (exponent - 1)) - 1;
  const int last_place = std::max(std::ilogb(value), 1 - bias) - fraction;
  const double result = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::ilogb(result) > bias ? result * INFINITY : result;
}

inline bool passes(const Want& want, DType dtype, std::uint64_t bits) {
  if (want.rule == unjudged) return true;
  if (want.rule == same_bits) return bits == want.bits;
  const double got = decode(dtype, bits);
  if (std::isnan(got)) return want.rule == within_or_nan || std::isnan(want.value);
  return got >= rounded(dtype, want.value - want.allowance) &&
         got <= rounded(dtype, want.value + want.allowance);
}

/// The case runs three times. Bare buffers let a sanitizer see overruns and unwritten memory; red
/// zones and two different poisons show stray stores and missing ones without it.
enum Round : std::uint8_t { bare, first_poison, second_poison };

struct Buffer {
  /// Bits by place in the allocation.
  using Image = std::map<std::int64_t, std::uint64_t>;

  Buffer(const Operand& operand, const std::string& name, Round round) {
    view = {name, nullptr, operand.dtype, operand.shape, operand.strides};
    if (view.size() == 0) return;
    const std::int64_t width = size_of(view.dtype);
    const std::int64_t zone = round == bare ? 0 : 4096 / width;
    for (std::int64_t i = 0; i < view.size(); ++i) {
      std::int64_t place = zone + operand.offset;
      for (std::int64_t axis = view.rank() - 1, rest = i; axis >= 0; rest /= view.shape[axis--]) {
        place += rest % view.shape[axis] * view.strides[axis];
      }
      places.push_back(place);
    }
    const std::int64_t end = places.back() + 1 + zone;
    check(cudaMalloc(&base, end * width), "allocating " + name);
    view.pointer = base + places.front() * width;

    poison = (round == second_poison ? 0x4b4b4b4b4b4b4b4b : 0x7ffda5a5a5a5a5a5) >> (64 - 8 * width);
    const bool sparse = end > 64 * view.size() + 16384;
    for (std::int64_t place = 0; place < end; ++place) {
      if (sparse && place == zone) place = end - zone - 1;
      before[place] = poison;
    }
    for (std::int64_t i = 0; i < view.size(); ++i) {
      before[places[i]] = operand.values != nullptr ? operand.values[i] : poison;
    }
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(base); }

  /// Copies each run of adjacent places to or from the device.
  void copy(Image& image, cudaMemcpyKind kind, cudaStream_t stream) const {
    const std::size_t width = size_of(view.dtype);
    for (auto next = image.begin(); next != image.end();) {
      const auto first = next;
      std::string bytes;
      for (std::int64_t place = first->first; next != image.end() && next->first == place;
           ++place) {
        bytes.append(reinterpret_cast<const char*>(&(next++)->second), width);
      }
      char* to = base + first->first * width;
      char* from = bytes.data();
      if (kind == cudaMemcpyDeviceToHost) std::swap(to, from);
      cudaMemcpyAsync(to, from, bytes.size(), kind, stream);
      if (kind == cudaMemcpyDeviceToHost) cudaStreamSynchronize(stream);
      const char* element = bytes.data();
      for (auto at = first; at != next; ++at, element += width)
        std::memcpy(&at->second, element, width);
    }
  }

  DeviceTensor view;
  char* base = nullptr;
  std::uint64_t poison = 0;
  std::vector<std::int64_t> places;  // Of the elements.
  Image before;
  Image after;
  bool poisoned = false;
  bool writable = false;
};

}  // namespace wf::repro
