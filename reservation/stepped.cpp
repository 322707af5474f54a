#include "reservation/stepped.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "reservation/quantity.h"

namespace tare::reservation {
namespace {

constexpr std::size_t kMaxRungs = 8;

[[noreturn]] void refuse_steps(std::string_view text, std::string_view cause) {
  throw std::invalid_argument(fmt::format("{:?} {}", text.substr(0, 200), cause));
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto at = text.find_first_not_of(' '); at != std::string_view::npos; at = text.find_first_not_of(' ', at)) {
    const auto end = std::max(text.find_first_of(" ;+", at), at + 1);
    words.push_back(text.substr(at, end - at));
    at = end;
  }
  return words;
}

}  // namespace

Bytes Stepped::at(Bytes total) const {
  Bytes amount = base;
  for (const Rung& rung : rungs) amount = total >= rung.from ? rung.amount : amount;
  const Wide more = per > Bytes() ? Wide{total.value / per.value} * add.value : 0;
  return {static_cast<std::int64_t>(std::min<Wide>(amount.value + more, kMaxAmount))};
}

bool is_stepped(std::string_view text) {
  return text.find(';') != std::string_view::npos || text.find(" per ") != std::string_view::npos;
}

Stepped parse_stepped(std::string_view text) {
  constexpr std::string_view kForms = R"(is not of the form "200Mi + 100Mi per 32Gi" or "250Mi; 512Mi from 32Gi")";
  const auto words = words_of(text);
  const auto amount = [&](std::size_t at) {
    const Bytes read{parse_amount(Resource::Memory, words[at])};
    if (read == Bytes()) refuse_steps(text, "has a zero; every amount and size in it must be above that");
    return read;
  };
  if (words.size() < 5 || words.size() % 4 != 1) refuse_steps(text, kForms);
  if (words.size() / 4 > kMaxRungs) refuse_steps(text, fmt::format("has more than {} steps", kMaxRungs));
  if (words.size() == 5 && words[1] == "+" && words[3] == "per") return {amount(0), amount(2), amount(4)};
  Stepped stepped{amount(0)};
  for (std::size_t at = 1; at < words.size(); at += 4) {
    if (words[at] != ";" || (words[at + 2] != "above" && words[at + 2] != "from")) refuse_steps(text, kForms);
    const Bytes from = amount(at + 3) + Bytes{words[at + 2] == "above" ? 1 : 0};
    if (!stepped.rungs.empty() && from <= stepped.rungs.back().from) {
      refuse_steps(text, "must list its sizes from small to large");
    }
    stepped.rungs.push_back({from, amount(at + 1)});
  }
  return stepped;
}

std::string format_stepped(const Stepped& stepped) {
  const auto spell = [](Bytes bytes) { return format_amount(Resource::Memory, bytes.value); };
  std::string text = spell(stepped.base);
  if (stepped.per > Bytes()) text += fmt::format(" + {} per {}", spell(stepped.add), spell(stepped.per));
  for (const Stepped::Rung& rung : stepped.rungs) {
    const bool is_above = rung.from.value > 1 && rung.from.value % 2 == 1;
    text += fmt::format("; {} {} {}", spell(rung.amount), is_above ? "above" : "from",
                        spell(rung.from - Bytes{is_above ? 1 : 0}));
  }
  return text;
}

}  // namespace tare::reservation
