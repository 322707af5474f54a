#include "reservation/quantity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>

namespace tare::reservation {
namespace {

constexpr std::array<std::string_view, 7> kBinarySuffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
constexpr std::array<std::string_view, 10> kDecimalSuffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};
constexpr std::size_t kMaxLength = 64;

[[noreturn]] void refuse_text(std::string_view text, std::string_view cause) {
  throw std::invalid_argument(fmt::format("{:?} {}", text.substr(0, kMaxLength), cause));
}

[[noreturn]] void refuse_suffix(std::string_view text, std::string_view number, std::string_view suffix) {
  suffix.remove_prefix(std::min(suffix.find_first_not_of(' '), suffix.size()));
  const char unit = suffix.empty() ? '\0' : static_cast<char>(std::toupper(static_cast<unsigned char>(suffix[0])));
  if (number.empty() || std::string_view("KMGTP").find(unit) == std::string_view::npos) {
    refuse_text(text, "is not a quantity; write a number with a unit, such as 500m, 512Mi or 8G");
  }
  refuse_text(text, fmt::format("is not a quantity; write {0}{1}i or {0}{2}", number, unit, unit == 'K' ? 'k' : unit));
}

struct Scale {
  int tens = 0;
  int kibis = 0;
  Quantity::Notation notation = Quantity::Notation::Decimal;
};

std::optional<Scale> scale_of(std::string_view suffix) {
  for (std::size_t i = 0; i < kDecimalSuffixes.size(); ++i) {
    if (suffix == kDecimalSuffixes[i]) return Scale{static_cast<int>(i) * 3 - 9};
  }
  for (std::size_t i = 0; i < kBinarySuffixes.size(); ++i) {
    if (suffix == kBinarySuffixes[i]) return Scale{0, static_cast<int>(i), Quantity::Notation::Binary};
  }
  if (suffix.size() < 2 || (suffix[0] != 'e' && suffix[0] != 'E') || suffix.substr(1, 2) == "+-") return std::nullopt;
  suffix.remove_prefix(suffix[1] == '+' ? 2 : 1);
  int tens = 0;
  const auto [end, error] = std::from_chars(suffix.data(), suffix.data() + suffix.size(), tens);
  if (error != std::errc{} || end != suffix.data() + suffix.size()) return std::nullopt;
  return Scale{std::clamp(tens, -200, 200), 0, Quantity::Notation::Exponent};
}

// In decimal digits, because 1.0000000001Ei is in range while its digits times 2^60 are not.
void multiply_digits(std::string& digits, int factor) {
  int carry = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    carry += (*digit - '0') * factor;
    *digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

// digits x 10^tens, rounded up.
std::optional<Wide> shifted(std::string digits, int tens) {
  digits.append(static_cast<std::size_t>(std::max(tens, 0)), '0');
  const std::size_t kept = digits.size() - std::min(digits.size(), static_cast<std::size_t>(std::max(-tens, 0)));
  Wide value = 0;
  for (std::size_t i = 0; i < kept; ++i) {
    value = value * 10 + (digits[i] - '0');
    if (value > Wide{kMaxAmount} * kBillion) return std::nullopt;
  }
  return value + (digits.find_first_not_of('0', kept) == std::string::npos ? 0 : 1);
}

std::int64_t billionths_per_unit(Resource resource) { return resource == Resource::Cpu ? kBillion / 1000 : kBillion; }

std::string with_fraction(std::int64_t scaled, std::int64_t one, int places) {
  std::string text = fmt::format("{}.{:0{}}", scaled / one, scaled % one, places);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

}  // namespace

Quantity parse_quantity(std::string_view text) {
  if (text.size() > kMaxLength) refuse_text(text, "is too long to be a quantity");
  const std::string_view rest = text.substr(text.starts_with('+') || text.starts_with('-') ? 1 : 0);
  const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789."));
  const std::string_view suffix = rest.substr(number.size());
  const auto point = number.find('.');
  if (number.empty() || number == "." || point != number.rfind('.')) refuse_suffix(text, "", suffix);
  const auto scale = scale_of(suffix);
  if (!scale) refuse_suffix(text, number, suffix);

  std::string digits(number);
  const int places = point == std::string_view::npos ? 0 : static_cast<int>(number.size() - point - 1);
  std::erase(digits, '.');
  for (int i = 0; i < scale->kibis; ++i) multiply_digits(digits, 1024);
  const auto billionths = shifted(std::move(digits), scale->tens + 9 - places);
  if (text.starts_with('-') && billionths != 0) refuse_text(text, "is negative");
  if (!billionths) refuse_text(text, "is too large; the limit is 1Ei");
  return {*billionths, scale->notation};
}

std::string canonical(const Quantity& quantity) {
  Wide digits = quantity.billionths;
  if (digits == 0) return "0";
  std::size_t step = 0;
  if (quantity.notation == Quantity::Notation::Binary && digits % kBillion == 0 && digits >= Wide{kKi} * kBillion) {
    for (digits /= kBillion; digits % kKi == 0; digits /= kKi) ++step;
    return fmt::format("{}{}", digits, kBinarySuffixes.at(step));
  }
  for (; digits % 1000 == 0; digits /= 1000) ++step;
  const int tens = static_cast<int>(step) * 3 - 9;
  if (quantity.notation == Quantity::Notation::Exponent && tens != 0) return fmt::format("{}e{}", digits, tens);
  return fmt::format("{}{}", digits, kDecimalSuffixes.at(step));
}

std::int64_t to_amount(Resource resource, const Quantity& quantity) {
  const std::int64_t unit = billionths_per_unit(resource);
  const Wide amount = (quantity.billionths + unit - 1) / unit;
  if (amount > kMaxAmount) refuse_text(canonical(quantity), "is too large");
  return static_cast<std::int64_t>(amount);
}

std::int64_t read_amount(Resource resource, std::string_view text) { return to_amount(resource, parse_quantity(text)); }

std::int64_t parse_amount(Resource resource, std::string_view text) {
  const Quantity quantity = parse_quantity(text);
  const bool is_whole = quantity.billionths % billionths_per_unit(resource) == 0;
  if (resource == Resource::Cpu) {
    if (!is_whole) refuse_text(text, "is finer than a millicore");
    if (text.find_first_of("iMGTP") != std::string_view::npos) {
      refuse_text(text, "is not an amount of CPU; write cores (2) or millicores (500m)");
    }
  } else if (resource == Resource::Pid) {
    if (!is_whole) refuse_text(text, "is not a whole number of PIDs");
  } else if (text.ends_with('m')) {
    refuse_text(text, fmt::format("means thousandths of a byte; write {0}Mi or {0}M", text.substr(0, text.size() - 1)));
  } else if (!is_whole && quantity.notation != Quantity::Notation::Binary) {
    refuse_text(text, "is not a whole number of bytes; add a unit such as Mi or Gi");
  }
  return to_amount(resource, quantity);
}

std::string format_amount(Resource resource, std::int64_t amount) {
  if (resource == Resource::Pid) return std::to_string(amount);
  const bool binary = resource != Resource::Cpu && amount % kKi == 0 && (amount % kMi == 0 || amount % 1'000'000 != 0);
  return canonical({Wide{amount} * billionths_per_unit(resource),
                    binary ? Quantity::Notation::Binary : Quantity::Notation::Decimal});
}

std::string describe_amount(Resource resource, std::int64_t amount) {
  if (amount < 0) return "-" + describe_amount(resource, -amount);
  if (resource == Resource::Cpu) return amount % 1000 == 0 ? std::to_string(amount / 1000) : fmt::format("{}m", amount);
  if (resource == Resource::Pid) return std::to_string(amount);
  std::size_t step = 0;
  std::int64_t unit = 1;
  for (; amount / unit >= kKi; unit *= kKi) ++step;
  const auto hundredths = static_cast<std::int64_t>((Wide{amount} * 100 + unit / 2) / unit);
  return fmt::format("{}{}", with_fraction(hundredths, 100, 2), kBinarySuffixes.at(step));
}

Percent parse_percent(std::string_view text) {
  const std::string_view number = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  if (number.starts_with('-')) refuse_text(text, "is negative");
  const bool is_decimal = !number.empty() && number.find_first_not_of("0123456789.e-") == std::string_view::npos;
  if (is_decimal) {
    try {
      const Wide billionths = parse_quantity(number).billionths;
      if (billionths <= Percent::kWhole) return {static_cast<std::int64_t>(billionths)};
    } catch (const std::invalid_argument&) {
      // Its advice is about units, which a percentage has none of.
    }
  }
  refuse_text(text, "is not a percentage from 0 to 100");
}

std::string format_percent(Percent percent) { return with_fraction(percent.billionths, kBillion, 9); }

std::string describe_share(std::int64_t part, std::int64_t whole) {
  const Wide tenths = whole > 0 ? (Wide{part} * 1000 + whole / 2) / whole : 0;
  return fmt::format("{}.{}%", tenths / 10, tenths % 10);
}

}  // namespace tare::reservation
