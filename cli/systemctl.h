#pragma once

#include "kubelet/change/systemd.h"
#include "posix/root.h"

namespace tare::cli {

class Systemctl : public kubelet::Systemd {
 public:
  explicit Systemctl(posix::Root root) : root_(std::move(root)) {}

  [[nodiscard]] std::optional<std::string> obstacle() const override;
  void reload() override;
  void restart(const std::string& unit) override;
  void stop(const std::string& unit) override;

 private:
  void systemctl(std::vector<std::string> arguments) const;

  posix::Root root_;
};

}  // namespace tare::cli
