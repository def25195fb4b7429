// The exchange between parts, through memory, a file or the network.
#pragma once

#include "ngram/parts/site.h"

namespace nextword::ngram {

// What one part sends to all the parts: items[starts[p]:starts[p + 1]] are for part p.
template <typename T>
struct Letter {
  Buffer<T> items;
  std::vector<Index> starts;
};

// One round: every part posts a letter, all the ranks deliver, and then every part collects.
template <typename T>
class Mail {
 public:
  explicit Mail(Site& site) : site_(&site), letters_(site.division.size()) {}

  void post(Index sender, Letter<T> letter) {
    letters_[sender] = {site_->put_aside(std::move(letter.items)), std::move(letter.starts)};
  }

  // A letter at a time, to each of the other ranks in turn.
  void deliver() {
    const auto& [division, ranks] = std::tie(site_->division, site_->ranks);
    Index most = 0;
    for (int rank = 0; rank < ranks.size; ++rank)
      most = std::max(most, division.parts(rank).size());
    for (int places = 1; places < ranks.size; ++places) {
      for (Index i = 0; i < most; ++i) {
        pass(places, site_->own_parts().begin + i,
             division.parts(ranks.further(-places)).begin + i);
      }
    }
  }

  // All that was sent to a part, in the order of the senders.
  Buffer<T> collect(Index part) const {
    Index size = 0;
    for (const Posted& letter : letters_) size += letter.to({part, part + 1}).size();
    Buffer<T> items(size);
    T* next = items.data();
    for (const Posted& letter : letters_) {
      const Range range = letter.to({part, part + 1});
      letter.items.read(range.begin, {next, next + range.size()});
      next += range.size();
    }
    return items;
  }

 private:
  struct Posted {
    Range to(Range parts) const { return {starts[parts.begin], starts[parts.end]}; }

    Stored<T> items;
    std::vector<Index> starts;
  };

  // Sends what one letter has for a rank, and receives what another has for this one. Either
  // sender may lie past its rank's last part, and then has nothing.
  void pass(int places, Index own_sender, Index other_sender) {
    const auto& [division, ranks] = std::tie(site_->division, site_->ranks);
    const bool sends = site_->own_parts().contains(own_sender);
    const bool receives = division.parts(ranks.further(-places)).contains(other_sender);
    const Posted nothing{{}, std::vector<Index>(division.size() + 1, 0)};
    const Posted& own = sends ? letters_[own_sender] : nothing;
    Posted other{{}, nothing.starts};
    ranks.pass<Index>(places, own.starts, other.starts);

    const Range out = own.to(division.parts(ranks.further(places))),
                in = other.to(site_->own_parts());
    const OnDisk place = site_->room_for((out.size() + in.size()) * sizeof(T));
    Buffer<T> sent(out.size()), received(in.size());
    own.items.read(out.begin, sent);
    ranks.pass<T>(places, sent, received);
    for (Index& start : other.starts) start -= in.begin;
    if (receives) post(other_sender, {std::move(received), std::move(other.starts)});
  }

  Site* site_;
  std::vector<Posted> letters_;  // by sender
};

}  // namespace nextword::ngram
