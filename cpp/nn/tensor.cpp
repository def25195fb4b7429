#include "nn/tensor.h"

#include <algorithm>
#include <atomic>
#include <queue>

#include "base/errors.h"

namespace nextword::nn {

std::string describe(const Shape& shape) {
  std::string text = "(";
  for (const Index size : shape) text += message(text.size() > 1 ? ", " : "", size);
  return text + (shape.size() == 1 ? ",)" : ")");
}

Index element_count(const Shape& shape) {
  Index count = 1, bound = 1;  // the bound covers products of some axes when another is empty
  for (const Index size : shape) {
    if (size < 0 || __builtin_mul_overflow(bound, std::max<Index>(size, 1), &bound)) {
      fail("a tensor cannot have the shape ", describe(shape));
    }
    count *= size;
  }
  return count;
}

Context& context() {
  thread_local Context settings;
  return settings;
}

Variable::Variable(Shape shape)
    : shape_(std::move(shape)),
      size_(element_count(shape_)),
      storage_(size_),
      data_(storage_.data()) {}

Variable::Variable(Tensor base, Shape shape)
    : shape_(std::move(shape)),
      size_(element_count(shape_)),
      base_(base->base_ ? base->base_ : base),
      data_(base->data_) {
  if (size_ != base->size_)
    fail("cannot reshape ", describe(base->shape_), " to ", describe(shape_));
}

// Nodes are freed in a loop, since a long chain of destructors would overflow the stack.
Variable::~Variable() {
  if (!node) return;
  thread_local std::vector<std::unique_ptr<Node>>* pending = nullptr;
  if (pending != nullptr) {
    pending->push_back(std::move(node));
    return;
  }
  std::vector<std::unique_ptr<Node>> nodes;
  pending = &nodes;
  node.reset();
  while (!nodes.empty()) {
    const std::unique_ptr<Node> next = std::move(nodes.back());
    nodes.pop_back();
  }
  pending = nullptr;
}

Index Variable::checked_axis(Index axis) const {
  if (axis < -rank() || axis >= rank()) fail("shape ", describe(shape_), " has no axis ", axis);
  return axis < 0 ? axis + rank() : axis;
}

Index Variable::rows() const {
  Index count = 1;
  for (Index axis = 0; axis + 1 < rank(); ++axis) count *= shape_[axis];
  return count;
}

const kernels::PackedMatrix* Variable::packed_for(kernels::Matrix<const float> view) const {
  return packed && packed->holds(view, context().precision) ? packed.get() : nullptr;
}

Locks::Locks(std::vector<Tensor> tensors) : held_(std::move(tensors)) {
  std::ranges::sort(held_);
  held_.erase(std::unique(held_.begin(), held_.end()), held_.end());
  for (const Tensor& tensor : held_) tensor->mutex.lock();
}

Locks::~Locks() {
  for (const Tensor& tensor : held_) tensor->mutex.unlock();
}

bool recorded(std::initializer_list<Tensor> inputs) {
  return context().recording && std::ranges::any_of(inputs, wants_gradient);
}

void attach(Variable& result, std::unique_ptr<Node> node, std::vector<Tensor> inputs) {
  static std::atomic<std::uint64_t> ops = 0;
  node->inputs = std::move(inputs);
  node->order = ops.fetch_add(1, std::memory_order_relaxed);
  result.node = std::move(node);
  result.requires_grad = true;
}

void pass_scaled(const Tensor& input, Pooled<float> gradient, float scale) {
  if (!wants_gradient(input)) return;
  if (scale != 1) {
    for (Index i = 0; i < gradient.size(); ++i) gradient[i] *= scale;
  }
  input->gradient.add(std::move(gradient));
}

void backward(const Tensor& root) {
  if (root->size() != 1) {
    fail("backward needs a single number, not the shape ", describe(root->shape()),
         "; take its sum or its mean");
  }
  require(root->requires_grad, "this value depends on no tensor that has requires_grad=True");
  // An op is younger than its inputs, so the youngest that is waiting has its whole gradient.
  using Entry = std::pair<std::uint64_t, Tensor>;
  std::priority_queue<Entry> waiting;
  const auto reach = [&](const Tensor& tensor) {
    require(!tensor->spent,
            "backward has already run through these values; compute them again, "
            "or detach() those that are carried from one step to the next");
    if (tensor->node) waiting.emplace(tensor->node->order, tensor);
  };
  {
    const std::scoped_lock lock(root->mutex);
    reach(root);
    contribute(root, [](float* one) { *one = 1; });
  }
  while (!waiting.empty()) {
    const Tensor result = waiting.top().second;
    waiting.pop();
    std::unique_lock lock(result->mutex);
    const std::unique_ptr<Node> node = std::move(result->node);
    if (!node) continue;  // reached by more than one path
    result->spent = true;
    Pooled<float> gradient = result->gradient.take(result->size());
    lock.unlock();
    const Locks locks(node->inputs);
    for (const Tensor& input : node->inputs) reach(input);
    node->backward(*result, std::move(gradient));
  }
}

}  // namespace nextword::nn
