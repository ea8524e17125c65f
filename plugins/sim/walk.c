#include "walk.h"

#include <stdlib.h>

int64_t count_elements(const View* view) {
  uint64_t count = 1; /* the other sizes of an empty tensor may overflow */
  for (int d = 0; d < view->rank; ++d) count *= view->sizes[d];
  return (int64_t)count;
}

bool is_contiguous(const View* view) {
  if (count_elements(view) == 0) return true;
  int64_t step = size_of(view->format.dtype);
  for (int d = view->rank - 1; d >= 0; --d) {
    if (view->sizes[d] != 1 && view->steps[d] != step) return false;
    step *= view->sizes[d];
  }
  return true;
}

View new_numbers(const View* like, Fault* fault) {
  View view = *like;
  view.format = (Format){.dtype = is_floating(like->format.dtype) ? kFloat64 : kInt64};
  uint64_t step = sizeof(Number);
  for (int d = view.rank - 1; d >= 0; --d) {
    view.steps[d] = (int64_t)step;
    step *= view.sizes[d];
  }
  view.data = calloc(count_elements(like) + 1, sizeof(Number));
  if (view.data == NULL) fail(fault, OPDOCK_OUT_OF_MEMORY, "there is no room to run the kernel");
  return view;
}

/* Whether dimension `d` goes on where the walk's last one ends, in every view. */
static bool merges(const Walk* walk, const View* const* views, int d, int64_t size) {
  for (int v = 0; v < walk->count; ++v) {
    if (views[v]->steps[d] * size != walk->steps[walk->rank - 1][v]) return false;
  }
  return true;
}

/* A run costs as much to start as a dozen elements do, so a short last dimension, such as that of
 * a window, gives way to the longest. */
static void lengthen_runs(Walk* walk) {
  const int last = walk->rank - 1;
  if (walk->sizes[last] >= 12) return;
  int longest = last;
  for (int d = 0; d < last; ++d) {
    if (walk->sizes[d] > walk->sizes[longest]) longest = d;
  }
  const int64_t size = walk->sizes[longest];
  walk->sizes[longest] = walk->sizes[last];
  walk->sizes[last] = size;
  for (int v = 0; v < walk->count; ++v) {
    const int64_t step = walk->steps[longest][v];
    walk->steps[longest][v] = walk->steps[last][v];
    walk->steps[last][v] = step;
  }
}

Walk start_lines(int count, const View* const* views, int64_t dim) {
  Walk walk = {.count = count, .left = count_elements(views[0])};
  if (walk.left == 0) return walk;
  if (dim >= 0) walk.left /= views[0]->sizes[dim];
  for (int d = 0; d < views[0]->rank; ++d) {
    const int64_t size = views[0]->sizes[d];
    if (size == 1 || d == dim) continue;
    if (walk.rank == 0 || !merges(&walk, views, d, size)) walk.sizes[walk.rank++] = 1;
    walk.sizes[walk.rank - 1] *= size;
    for (int v = 0; v < count; ++v) walk.steps[walk.rank - 1][v] = views[v]->steps[d];
  }
  if (walk.rank == 0) walk.sizes[walk.rank++] = 1;
  lengthen_runs(&walk);
  for (int v = 0; v < count; ++v) {
    walk.runs[v] = (Run){views[v]->data, walk.steps[walk.rank - 1][v], views[v]->format};
  }
  return walk;
}

Walk start_walk(int count, const View* const* views) { return start_lines(count, views, -1); }

static void advance(Walk* walk, int d, int64_t distance) {
  walk->position[d] += distance;
  for (int v = 0; v < walk->count; ++v) walk->runs[v].data += distance * walk->steps[d][v];
}

bool next_run(Walk* walk) {
  walk->left -= walk->length;
  if (walk->left == 0) return false;
  const int last = walk->rank - 1;
  int d = last;
  int64_t distance = walk->length;
  for (; walk->position[d] + distance == walk->sizes[d]; --d, distance = 1) {
    advance(walk, d, -walk->position[d]);
  }
  advance(walk, d, distance);
  const int64_t rest = walk->sizes[last] - walk->position[last];
  walk->length = rest < kMaxRun ? rest : kMaxRun;
  return true;
}
