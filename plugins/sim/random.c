#include <string.h>

#include "families.h"

typedef struct Block {
  uint32_t words[4];
} Block;

/* Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2,
 * 3". */
static Block philox(uint64_t key, uint64_t counter) {
  Block block = {{(uint32_t)counter, (uint32_t)(counter >> 32U), 0, 0}};
  uint32_t key0 = (uint32_t)key;
  uint32_t key1 = (uint32_t)(key >> 32U);
  for (int round = 0; round < 10; ++round, key0 += 0x9E3779B9U, key1 += 0xBB67AE85U) {
    const uint64_t product0 = UINT64_C(0xD2511F53) * block.words[0];
    const uint64_t product2 = UINT64_C(0xCD9E8D57) * block.words[2];
    block = (Block){{(uint32_t)(product2 >> 32U) ^ block.words[1] ^ key0, (uint32_t)product2,
                     (uint32_t)(product0 >> 32U) ^ block.words[3] ^ key1, (uint32_t)product0}};
  }
  return block;
}

static void run_random_bits(const View* views, const Attributes* attributes, Fault* fault) {
  (void)fault;
  const uint64_t bytes = count_elements(&views[0]) * sizeof(uint32_t);
  uint64_t counter = attributes->counter;
  for (uint64_t at = 0; at < bytes; at += sizeof(Block)) {
    const Block block = philox(attributes->key, counter++);
    memcpy(views[0].data + at, &block, bytes - at < sizeof block ? bytes - at : sizeof block);
  }
}

static OpdockStatus random_bits(OpdockCall* call, int64_t key, int64_t counter,
                                const OpdockTensor* out) {
  return launch(call, &(Launch){.work = run_random_bits,
                                .tensors = {out},
                                .attributes = {.key = key, .counter = counter}});
}

void add_random(Registry* registry) {
  add_kernel(registry, 1 << kInt32, (OpdockKernel){KERNEL(core_random_bits, random_bits)});
}
