#include "ngram/parts/site.h"

#include <numeric>

#include "base/parallel.h"

namespace nextword::ngram {

Site::Site(const Job& job, const Division& parts, const Workspace& workspace, const Ranks& all)
    : division(parts),
      ranks(all),
      job_(job),
      workspace_(workspace),
      store_(workspace.memory / 4, workspace.folder) {}

Index Site::working_bytes(Index tokens) const {
  return tokens * (8 * job_.order + 32) + job_.alphabet.size() * Index{sizeof(Node)};
}

void Site::for_each_part(FunctionRef<void(Index)> body) const {
  const Index memory = workspace_.memory / 2;
  const Index workers = std::clamp<Index>(memory / working_bytes(division.usual_tokens()), 1,
                                          worker_count(job_.threads));
  std::vector<Index> parts(own_parts().size());
  std::iota(parts.begin(), parts.end(), own_parts().begin);
  std::ranges::sort(parts, std::greater(), [&](Index part) { return division.tokens(part); });
  parallel_tasks(std::ssize(parts), static_cast<int>(workers), [&](Index task, int) {
    const OnDisk place(working_bytes(division.tokens(parts[task])) > memory / workers,
                       workspace_.folder);
    body(parts[task]);
    job_.progress.advance(0);
  });
}

}  // namespace nextword::ngram
