#include "vectors/claimed_rows.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/prefetch.h"
#include "vectors/merge.h"

namespace nextword::vectors {
namespace {

// Contested rows were last written by another core, so they are asked for early.
constexpr Index kRowsAhead = 8;

template <typename Visit>
void for_each_bit(std::uint64_t bits, const Visit& visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

}  // namespace

ClaimedRows::ClaimedRows(Matrix& shared)
    : stride_(shared.stride()),
      claims_(ceil_div(shared.rows(), kBlock)),
      blocks_(claims_.size()),
      copies_(0, shared.dim()),
      running_(1, shared.dim()),
      first_row_{shared[0], nullptr} {}

// Each worker takes a range of the rows, and leaves in everyone's claims only the contested ones.
void ClaimedRows::find_contested(Team team, Index place) {
  const Index size = std::ssize(claims_);
  const Index begin = size * place / std::ssize(team), end = size * (place + 1) / std::ssize(team);
  std::vector<Bits> once(end - begin), twice(end - begin);
  for (const ClaimedRows* view : team) {
    for (Index i = 0; i < end - begin; ++i) {
      twice[i] |= once[i] & view->claims_[begin + i];
      once[i] |= view->claims_[begin + i];
    }
  }
  for (ClaimedRows* view : team) {
    for (Index i = 0; i < end - begin; ++i) view->claims_[begin + i] &= twice[i];
  }
}

void ClaimedRows::copy_contested() {
  queue_.clear();
  for (std::size_t i = 0; i < blocks_.size(); ++i) {
    blocks_[i] = {std::exchange(claims_[i], 0), std::ssize(queue_)};
    for_each_bit(blocks_[i].copied, [&](int at) { queue_.push_back(shared(i * kBlock + at)); });
  }
  const Index count = std::ssize(queue_);
  if (count > copies_.rows()) copies_ = Matrix(count + count / 4, copies_.dim());
  first_row_[1] = copies_[0];
  for (Index i = 0; i < count; ++i) {
    const Index later = std::min(i + kRowsAhead, count - 1);
    for (Index d = 0; d < stride_; d += Matrix::kLine) {
      prefetch(queue_[later] + d);
      prefetch_to_write(copies_[later] + d);
      std::memcpy(copies_[i] + d, queue_[i] + d, kCacheLine);
    }
  }
}

void ClaimedRows::merge(Team team, Index place) {
  // The queue gets each row, its copies and a null. Blocks are dealt out in turn, because the
  // first ones hold most of the copies.
  queue_.clear();
  for (std::size_t i = place; i < blocks_.size(); i += team.size()) {
    Bits contested = 0;
    for (const ClaimedRows* view : team) contested |= view->blocks_[i].copied;
    for_each_bit(contested, [&](int at) {
      const auto row = static_cast<WordId>(i * kBlock + at);
      queue_.push_back(shared(row));
      for (const ClaimedRows* view : team) {
        if (view->blocks_[i].copied & bit(row)) queue_.push_back((*view)[row]);
      }
      queue_.push_back(nullptr);
    });
  }

  for (std::size_t at = 0, asked = 0; at < queue_.size(); ++at) {
    float* const row = queue_[at];
    const float* so_far = queue_[at + 1];
    for (at += 2; queue_[at] != nullptr; ++at) {
      for (; asked < std::min(at + 2 * kRowsAhead, queue_.size()); ++asked) {
        if (queue_[asked] == nullptr) continue;
        for (Index d = 0; d < stride_; d += Matrix::kLine) prefetch_to_write(queue_[asked] + d);
      }
      float* const merged = queue_[at + 1] == nullptr ? row : running_[0];
      merge_rows(row, queue_[at], so_far, merged, stride_);
      so_far = merged;
    }
  }
}

}  // namespace nextword::vectors
