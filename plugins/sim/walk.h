/* The one loop over strides. It cuts tensors into runs, and a kernel loops over a run. */
#ifndef SIM_WALK_H
#define SIM_WALK_H

#include "elements.h"

enum { kMaxRun = 256, kMaxWalked = 4 };

/* A tensor as the device's own code sees it. One with no dimensions is a vector of size 1. */
typedef struct View {
  char* data;
  Format format;
  int rank;
  int64_t sizes[OPDOCK_MAX_RANK];
  int64_t steps[OPDOCK_MAX_RANK]; /* in bytes */
} View;

int64_t count_elements(const View* view);
/* Whether the elements lie in row-major order with no gaps. */
bool is_contiguous(const View* view);

/* A contiguous view with the sizes of `like`, over new Numbers that the caller frees. If memory is
 * short, its data is null and there is a fault. */
View new_numbers(const View* like, Fault* fault);

/* The line along `dim` that starts at `data`. */
static inline Run line_at(const View* view, int64_t dim, char* data) {
  return (Run){data, view->steps[dim], view->format};
}

/* It visits every position of the first view's sizes, in all of the views at once:
 *
 *   for (Walk walk = start_walk(2, (const View*[]){out, self}); next_run(&walk);) {
 *     move(walk.runs[0], walk.runs[1], walk.length);
 *   }
 *
 * Along any one dimension, positions come in order. */
typedef struct Walk {
  Run runs[kMaxWalked];
  int64_t length; /* from 1 to kMaxRun */

  int count;
  int rank;
  int64_t left;
  int64_t sizes[OPDOCK_MAX_RANK];
  int64_t position[OPDOCK_MAX_RANK];
  int64_t steps[OPDOCK_MAX_RANK][kMaxWalked];
} Walk;

Walk start_walk(int count, const View* const* views);
/* Visits only the first element of each line along `dim`. */
Walk start_lines(int count, const View* const* views, int64_t dim);
bool next_run(Walk* walk);

#endif
