#include <math.h>

#include "families.h"

/* Replaces each `x` by the operator's result. An operator with one input does not read `y`. */
typedef void (*Loop)(Number* x, const Number* y, Number alpha, int64_t count);

/* One operator: OpdockKernel.data of a kernel that serves many. */
typedef struct Formula {
  Loop floats;
  Loop integers;
  bool divides; /* relaxed_division applies */
} Formula;

/* A divisor of 0 or -1 could trap. */
static int64_t quotient(int64_t x, int64_t y) {
  if (y == -1) return (int64_t)(0 - (uint64_t)x);
  return y == 0 ? 0 : x / y;
}

static uint64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1;
  uint64_t square = base;
  for (uint64_t bits = exponent; bits != 0; bits >>= 1U, square *= square) {
    if (bits & 1U) result *= square;
  }
  return result;
}

/* A double has over twice the digits of a float, so a sum, product, quotient or square root that is
 * rounded to both is still correctly rounded. */
#define LOOP(name, field, expression)                                           \
  static void name(Number* xs, const Number* ys, Number alpha, int64_t count) { \
    for (int64_t i = 0; i < count; ++i) {                                       \
      const Number x = xs[i];                                                   \
      const Number y = ys[i];                                                   \
      (void)alpha, (void)y;                                                     \
      xs[i].field = (expression);                                               \
    }                                                                           \
  }

/* clang-format off */
LOOP(add_floats, f, x.f + alpha.f * y.f)
LOOP(add_integers, u, x.u + alpha.u * y.u)
LOOP(mul_floats, f, x.f * y.f)
LOOP(mul_integers, u, x.u * y.u)
LOOP(div_floats, f, x.f / y.f)
LOOP(div_integers, i, quotient(x.i, y.i))
LOOP(fmod_floats, f, fmod(x.f, y.f))
LOOP(fmod_integers, i, y.i == 0 || y.i == -1 ? 0 : x.i % y.i)
LOOP(floor_floats, f, floor(x.f))
LOOP(floor_integers, i, x.i)
LOOP(exp_floats, f, exp(x.f))
LOOP(log_floats, f, log(x.f))
LOOP(sqrt_floats, f, sqrt(x.f))
LOOP(sin_floats, f, sin(x.f))
LOOP(cos_floats, f, cos(x.f))
LOOP(erf_floats, f, erf(x.f))
LOOP(pow_floats, f, pow(x.f, y.f))
LOOP(pow_integers, u, power(x.i, y.i))
LOOP(atan2_floats, f, atan2(x.f, y.f))
LOOP(lt_floats, i, x.f < y.f)
LOOP(lt_integers, i, x.i < y.i)
LOOP(eq_floats, i, x.f == y.f)
LOOP(eq_integers, i, x.i == y.i)
LOOP(and_integers, u, x.u & y.u)
LOOP(xor_integers, u, x.u ^ y.u)
/* clang-format on */

static Number number_of(OpdockScalar scalar, DType dtype) {
  const double value = scalar.kind == OPDOCK_FLOAT ? scalar.as.f : (double)scalar.as.i;
  if (is_floating(dtype)) return (Number){.f = value};
  return (Number){.i = dtype == kBool ? value != 0 : scalar.as.i};
}

/* Moves float32 and float64 results about an ulp towards zero, as a fast divider might. */
static void relax(Number* values, int64_t count, DType dtype) {
  const double factor = dtype == kFloat64 ? 1 - 0x1p-53 : 1 - 0x1p-24;
  for (int64_t i = 0; i < count; ++i) values[i].f *= factor;
}

/* The views are the output and one or two inputs. The output may be exactly an input, which is safe
 * because a run is loaded whole before any of it is stored. */
static void evaluate(const View* views, int inputs, const Attributes* attributes, Fault* fault) {
  const Formula* formula = attributes->formula;
  const DType dtype = views[1].format.dtype;
  const Loop loop = is_floating(dtype) ? formula->floats : formula->integers;
  const Number alpha = number_of(attributes->alpha, dtype);
  Number x[kMaxRun];
  Number y[kMaxRun];
  for (Walk walk = start_walk(1 + inputs, (const View*[]){&views[0], &views[1], &views[2]});
       next_run(&walk);) {
    load(walk.runs[1], walk.length, x);
    if (inputs == 2) load(walk.runs[2], walk.length, y);
    loop(x, inputs == 2 ? y : x, alpha, walk.length);
    if (attributes->relaxed) relax(x, walk.length, dtype);
    store(walk.runs[0], walk.length, x, fault);
  }
}

static void run_unary(const View* views, const Attributes* attributes, Fault* fault) {
  evaluate(views, 1, attributes, fault);
}

static void run_binary(const View* views, const Attributes* attributes, Fault* fault) {
  evaluate(views, 2, attributes, fault);
}

/* `other` is null for an operator with one input. */
static OpdockStatus with_alpha(OpdockCall* call, const OpdockTensor* self,
                               const OpdockTensor* other, OpdockScalar alpha,
                               const OpdockTensor* out) {
  const Formula* formula = call->kernel_data;
  const bool relaxed = formula->divides && ((Sim*)call->state)->options.relaxed_division;
  return launch(call,
                &(Launch){.work = other == NULL ? run_unary : run_binary,
                          .tensors = {out, self, other},
                          .attributes = {.formula = formula, .alpha = alpha, .relaxed = relaxed},
                          .arithmetic = true});
}

static OpdockStatus binary(OpdockCall* call, const OpdockTensor* self, const OpdockTensor* other,
                           const OpdockTensor* out) {
  return with_alpha(call, self, other, (OpdockScalar){0}, out);
}

static OpdockStatus unary(OpdockCall* call, const OpdockTensor* self, const OpdockTensor* out) {
  return binary(call, self, NULL, out);
}

static void run_where(const View* views, const Attributes* attributes, Fault* fault) {
  (void)attributes;
  Number condition[kMaxRun];
  Number x[kMaxRun];
  Number y[kMaxRun];
  for (Walk walk = start_walk(4, (const View*[]){&views[0], &views[1], &views[2], &views[3]});
       next_run(&walk);) {
    load(walk.runs[1], walk.length, condition);
    load(walk.runs[2], walk.length, x);
    load(walk.runs[3], walk.length, y);
    for (int64_t i = 0; i < walk.length; ++i) x[i].u = condition[i].i ? x[i].u : y[i].u;
    store(walk.runs[0], walk.length, x, fault);
  }
}

static OpdockStatus where(OpdockCall* call, const OpdockTensor* condition, const OpdockTensor* self,
                          const OpdockTensor* other, const OpdockTensor* out) {
  return launch(call, &(Launch){.work = run_where, .tensors = {out, condition, self, other}});
}

/* Each input is loaded by its own dtype, so wide numbers cost nothing. */
#define ADD(op, kernel, dtypes, ...)                                                   \
  do {                                                                                 \
    static Formula formula = {__VA_ARGS__};                                            \
    add_kernel(registry, dtypes,                                                       \
               (OpdockKernel){KERNEL(op, kernel), .flags = OPDOCK_KERNEL_WIDE_NUMBERS, \
                              .data = &formula});                                      \
  } while (0)

void add_pointwise(Registry* registry) {
  ADD(aten_add_Tensor, with_alpha, kAll, .floats = add_floats, .integers = add_integers);
  ADD(aten_mul_Tensor, binary, kAll, .floats = mul_floats, .integers = mul_integers);
  ADD(aten_div_Tensor, binary, kFloats, .floats = div_floats, .divides = true);
  ADD(core_div_trunc, binary, kIntegers, .integers = div_integers);
  ADD(aten_fmod_Tensor, binary, kNumbers, .floats = fmod_floats, .integers = fmod_integers);
  ADD(aten_floor, unary, kNumbers, .floats = floor_floats, .integers = floor_integers);
  ADD(aten_exp, unary, kFloats, .floats = exp_floats);
  ADD(aten_log, unary, kFloats, .floats = log_floats);
  ADD(aten_sqrt, unary, kFloats, .floats = sqrt_floats, .divides = true);
  ADD(aten_sin, unary, kFloats, .floats = sin_floats);
  ADD(aten_cos, unary, kFloats, .floats = cos_floats);
  ADD(aten_erf, unary, kFloats, .floats = erf_floats);
  ADD(aten_pow_Tensor_Tensor, binary, kNumbers, .floats = pow_floats, .integers = pow_integers);
  ADD(aten_atan2, binary, kFloats, .floats = atan2_floats);
  ADD(aten_lt_Tensor, binary, kAll, .floats = lt_floats, .integers = lt_integers);
  ADD(aten_eq_Tensor, binary, kAll, .floats = eq_floats, .integers = eq_integers);
  ADD(aten_bitwise_and_Tensor, binary, kBools | kIntegers, .integers = and_integers);
  ADD(aten_bitwise_xor_Tensor, binary, kBools | kIntegers, .integers = xor_integers);
  add_kernel(registry, kAll, (OpdockKernel){KERNEL(aten_where_self, where)});
}
