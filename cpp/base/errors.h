// Argument checks whose messages state the values that disagree.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace nextword {

// Joins strings and numbers into one message.
template <typename... Parts>
std::string message(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<typename Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(part);
    } else {
      text += std::string_view(part);
    }
  };
  (append(parts), ...);
  return text;
}

// Python sees a ValueError.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw std::invalid_argument(message(parts...));
}

template <typename... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) [[unlikely]] {
    fail(parts...);
  }
}

}  // namespace nextword
