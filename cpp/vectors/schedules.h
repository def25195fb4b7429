// The two ways in which threads share an epoch.
#pragma once

#include "base/function_ref.h"
#include "base/progress.h"
#include "vectors/epoch.h"
#include "vectors/loss.h"
#include "vectors/network.h"

namespace nextword::vectors {

using OnLoss = FunctionRef<void(const Loss&)>;

// Each worker takes the next chunk when it is free, and updates rows without locks (Hogwild).
// `on_loss` is called from every thread.
void train_freely(Network& network, const Epoch& epoch, int workers, OnLoss on_loss,
                  Progress& progress);

// In rounds of one chunk for each worker, with the same result whatever the timing.
void train_in_rounds(Network& network, const Epoch& epoch, int workers, OnLoss on_loss,
                     Progress& progress);

}  // namespace nextword::vectors
