#include "controller/rebalancer/taint_writer.h"

#include <glog/logging.h>

#include "kube/codec/patch.h"
#include "rebalancer/destination.h"

namespace ballast::controller {

using rebalancer::SteeringTaint;

void TaintWriter::Keep(std::vector<std::string> names) {
  wanted_ = std::move(names);
  Sync();
}

void TaintWriter::Clear() {
  retry_timer_.Cancel();
  backoff_.Reset();
  Keep({});
}

void TaintWriter::Suspend() {
  writes_.clear();
  retry_timer_.Cancel();
}

int TaintWriter::CountTainted() const {
  int count = 0;
  cache_.nodes().ForEach([&](std::string_view /*ns*/, const kube::NodeObject& node) {
    count += node.Has(SteeringTaint()) ? 1 : 0;
  });
  return count;
}

void TaintWriter::Sync() {
  if (retry_timer_.pending()) return;
  const kube::Resource& resource = cache_.nodes().resource();
  cache_.nodes().ForEach([&](std::string_view /*ns*/, const kube::NodeObject& node) {
    const bool wanted = std::ranges::binary_search(wanted_, node.name);
    if (wanted == node.Has(SteeringTaint()) || writes_.contains(node.name)) return;
    writes_[node.name] = client_.SendForJson(
        {kube::Lane::kStatus, kube::Method::kPatch, resource.Name(), resource.Path("", node.name),
         kube::EncodeSoftTaintPatch(node, SteeringTaint().key, wanted)},
        [this, name = node.name](const kube::JsonReply& reply) { OnReply(name, reply); });
  });
}

void TaintWriter::OnReply(const std::string& name, const kube::JsonReply& reply) {
  if (reply) {
    cache_.NoteWrite(kube::DecodeNode(*reply));
    changed_at_ = client_.loop().now();
  } else {
    // After a conflict, the watch is about to bring the newer version.
    if (reply.error().code != kube::kConflict) {
      failing_ = true;
      LOG_EVERY_T(WARNING, 10) << "cannot change the taints of node " << name << ": "
                               << reply.error().message;
    }
    if (!retry_timer_.pending())
      retry_timer_.FireAfter(backoff_.Next(client_.loop(), reply.error().retry_after));
  }
  writes_.erase(writes_.find(name));
  if (writes_.empty()) Continue();
}

void TaintWriter::Continue() {
  Sync();
  if (!settled()) return;
  failing_ = false;
  backoff_.Reset();
  on_settled_();
}

}  // namespace ballast::controller
