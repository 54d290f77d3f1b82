// What every HTML report shares. Functions take text and return markup, unless they say otherwise.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wf {

/// A whole page, headed by `title`, that loads nothing and runs no script. `body` is markup, and
/// `style` is CSS to add to the shared rules.
std::string html_page(std::string_view title, std::string_view body, std::string_view style = {});

/// A bar and its percentage.
std::string meter(std::int64_t part, std::int64_t whole);

}  // namespace wf
