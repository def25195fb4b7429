// Tensors, and the tape that reverse-mode differentiation replays.
//
// There is no global graph. An op's result points at its inputs and holds the op's backward pass;
// backward() runs those in the reverse of the order in which they were made, and lets them go.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/pool.h"
#include "kernels/matrix.h"
#include "kernels/packed_matrix.h"
#include "nn/gradient.h"

namespace nextword::nn {

using Shape = std::vector<Index>;

// "(2, 3)", as NumPy writes it.
std::string describe(const Shape& shape);

// The number of elements. Refuses a negative or absurd shape.
Index element_count(const Shape& shape);

// The calling thread's settings for every op.
struct Context {
  int threads = 0;
  bool recording = true;
  kernels::Precision precision = kernels::Precision::kFull;
};
Context& context();

class Variable;
using Tensor = std::shared_ptr<Variable>;

// One op on the tape.
struct Node {
  virtual ~Node() = default;

  // Adds to the inputs' gradients. It owns the result's gradient, so may overwrite and pass it on.
  virtual void backward(const Variable& result, Pooled<float> gradient) = 0;

  std::vector<Tensor> inputs;  // those that need a gradient
  std::uint64_t order = 0;
};

// A contiguous float32 array.
class Variable {
 public:
  // Uninitialised.
  explicit Variable(Shape shape);
  // The values of `base`, shared, in another shape.
  Variable(Tensor base, Shape shape);
  ~Variable();

  const Shape& shape() const { return shape_; }
  Index rank() const { return std::ssize(shape_); }
  Index size() const { return size_; }
  float* data() const { return data_; }

  // An axis that may count from the end, counted from the start.
  Index checked_axis(Index axis) const;

  // The last axis, and all the others together.
  Index cols() const { return shape_.empty() ? 1 : shape_.back(); }
  Index rows() const;
  kernels::Matrix<float> matrix() const { return matrix(data_); }
  kernels::Matrix<float> matrix(float* values) const { return {values, rows(), cols()}; }

  // The packed copy, if there is one of this view at the context's precision.
  const kernels::PackedMatrix* packed_for(kernels::Matrix<const float> view) const;

  std::unique_ptr<const kernels::PackedMatrix> packed;  // only of values that never change
  bool requires_grad = false;
  Gradient gradient;
  std::unique_ptr<Node> node;  // null for a tensor that no recorded op made
  bool spent = false;          // whether backward() has let its node go
  std::mutex mutex;            // guards the gradient, the node and `spent`

 private:
  Shape shape_;
  Index size_;
  Pooled<float> storage_;
  Tensor base_;
  float* data_;
};

inline Tensor make_tensor(Shape shape) { return std::make_shared<Variable>(std::move(shape)); }

// Holds the mutexes of some tensors, which may repeat. Taking them in one order rules out deadlock.
class Locks {
 public:
  explicit Locks(std::vector<Tensor> tensors);
  Locks(const Locks&) = delete;
  ~Locks();

 private:
  std::vector<Tensor> held_;
};

// Both take an optional input, which may be null.
inline bool wants_gradient(const Tensor& input) { return input && input->requires_grad; }
inline const float* data_or_null(const Tensor& input) { return input ? input->data() : nullptr; }

// Whether an op on these inputs will be differentiated.
bool recorded(std::initializer_list<Tensor> inputs);

void attach(Variable& result, std::unique_ptr<Node> node, std::vector<Tensor> inputs);

// Puts an op on the tape, if any of its inputs needs a gradient, and returns its result.
// `backward` has the arguments of Node::backward, and must not capture the result.
template <typename Backward>
Tensor record(Tensor result, std::vector<Tensor> inputs, Backward backward) {
  struct Op : Node {
    explicit Op(Backward&& function) : run(std::move(function)) {}
    void backward(const Variable& y, Pooled<float> dy) override { run(y, std::move(dy)); }
    Backward run;
  };
  std::erase_if(inputs, [](const Tensor& input) { return !wants_gradient(input); });
  if (context().recording && !inputs.empty()) {
    attach(*result, std::make_unique<Op>(std::move(backward)), std::move(inputs));
  }
  return result;
}

// If `input` needs a gradient, has fill(pointer) write one, and adds that to what it has.
template <typename Fill>
void contribute(const Tensor& input, const Fill& fill) {
  if (!wants_gradient(input)) return;
  Pooled<float> values(input->size());
  fill(values.data());
  input->gradient.add(std::move(values));
}

// For a loss that found its gradient in advance: adds scale * gradient to the input, if wanted.
void pass_scaled(const Tensor& input, Pooled<float> gradient, float scale);

// Adds d root / d leaf to the gradient of each leaf. `root` has one element.
// Several threads may do so for the same leaves.
void backward(const Tensor& root);

}  // namespace nextword::nn
