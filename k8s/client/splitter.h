#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tare::k8s {

/// Cuts a stream of JSON into objects as it arrives, so that no more than one is ever in memory. The bulk that Tare
/// never reads (managedFields, a Node's images, the last-applied annotation) becomes null before it is parsed.
class Splitter {
 public:
  enum class Shape {
    List,   ///< one object, whose items are wanted
    Watch,  ///< one event after another
  };

  Splitter(Shape shape, std::function<void(std::string_view)> on_object);

  /// Throws ApiError on an object larger than any that an API server stores.
  void feed(std::string_view bytes);

  /// Whether the stream could end here.
  [[nodiscard]] bool is_complete() const { return depth_ == 0 && !in_string_; }

  /// What a list holds besides its items.
  [[nodiscard]] const std::string& envelope() const { return envelope_; }

 private:
  std::size_t scan_string(std::string_view bytes, std::size_t at);
  void open(char bracket);
  void close(char bracket);
  void begin_value();
  void keep(std::string_view bytes);

  Shape shape_;
  std::function<void(std::string_view)> on_object_;
  std::string envelope_;
  std::string object_;
  int depth_ = 0;
  int skip_depth_ = -1;  ///< the depth at which the value being dropped ends
  bool in_items_ = false;
  bool in_object_ = false;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace tare::k8s
