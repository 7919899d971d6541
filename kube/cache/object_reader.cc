#include "kube/cache/object_reader.h"

#include <fmt/core.h>

#include "api/limits.h"

namespace ballast::kube {

void ObjectReader::BeginOutline(std::string_view bytes) {
  constexpr std::size_t kMaxNameLength = 1024;
  outline_.emplace(metadata_depth_, kMaxNameLength).Feed(bytes);
}

Result<Ok> ObjectReader::Append(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ <= kMaxObjectBytes) {
    partial_ += bytes;
    return Ok{};
  }
  if (!outline_) BeginOutline(std::exchange(partial_, {}));
  outline_->Feed(bytes);
  if (size_ <= kMaxSkippedBytes && outline_->text().size() <= kMaxObjectBytes) return Ok{};
  return Error{fmt::format("an object has not ended after {} MiB", size_ / kMebibyte)};
}

Result<Ok> ObjectReader::Finish(std::string_view tail) {
  std::string whole;
  if (!empty() || tail.size() > kMaxObjectBytes) {
    if (Result<Ok> held = Append(tail); !held) return held;
    size_ = 0;
    whole = std::exchange(partial_, {});
    tail = whole;
  }
  if (outline_) {
    return DeliverOutline(
        {fmt::format("it is over the limit of {} MiB", kMaxObjectBytes / kMebibyte)});
  }
  const Result<JsonDocument> object = JsonDocument::Parse(tail);
  if (object) return on_object_(object->root(), nullptr);
  BeginOutline(tail);
  return DeliverOutline(object.error());
}

Result<Ok> ObjectReader::DeliverOutline(const Error& why) {
  const Result<JsonDocument> outline = JsonDocument::Parse(outline_->text());
  outline_.reset();
  return outline ? on_object_(outline->root(), &why) : outline.error();
}

}  // namespace ballast::kube
