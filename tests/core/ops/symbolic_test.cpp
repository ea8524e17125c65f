// The shape rules take any tensor type. Here they run on sizes that are expressions.
#include <opdock/shape/indexing.hpp>
#include <opdock/shape/matmul.hpp>
#include <opdock/shape/norms.hpp>
#include <opdock/shape/pointwise.hpp>
#include <opdock/shape/reductions.hpp>
#include <opdock/shape/views.hpp>
#include <opdock/shape/windows.hpp>

#include <gmock/gmock.h>

namespace opdock::test {

/// An expression, with the value that decides branches. Nothing turns it into a plain number.
struct Size {
  Size(int64_t number = 0) : hint(number), text(std::to_string(number)) {}
  Size(std::string expression, int64_t value) : hint(value), text(std::move(expression)) {}

  int64_t hint;
  std::string text;

  static Size join(const Size& a, const char* sign, const Size& b, int64_t value) {
    const bool constant = a.text == Size(a.hint).text && b.text == Size(b.hint).text;
    return constant ? Size(value) : Size("(" + a.text + sign + b.text + ")", value);
  }
  friend Size operator+(const Size& a, const Size& b) { return join(a, "+", b, a.hint + b.hint); }
  friend Size operator-(const Size& a, const Size& b) { return join(a, "-", b, a.hint - b.hint); }
  friend Size operator*(const Size& a, const Size& b) { return join(a, "*", b, a.hint * b.hint); }
  friend Size operator/(const Size& a, const Size& b) { return join(a, "/", b, a.hint / b.hint); }
  friend Size operator%(const Size& a, const Size& b) { return join(a, "%", b, a.hint % b.hint); }
  friend Size checked_mul(const Size& a, const Size& b) { return a * b; }
  friend Size checked_add(const Size& a, const Size& b) { return a + b; }
  friend bool operator==(const Size& a, const Size& b) { return a.hint == b.hint; }
  friend auto operator<=>(const Size& a, const Size& b) { return a.hint <=> b.hint; }
  Size operator-() const { return 0 - *this; }
  friend int64_t format_as(const Size& size) { return size.hint; }
};

std::string describe_list(ListRef<Size> sizes) {
  std::string text;
  for (const Size& size : sizes) text += (text.empty() ? "" : " ") + size.text;
  return text;
}

std::string describe_shape(ListRef<Size> sizes) { return describe_list(sizes); }

struct Symbolic {
  using Int = Size;
  Symbolic() = default;
  Symbolic(std::initializer_list<Size> list)
      : shape(list),
        steps(shape::dense_strides(shape.list(), shape::row_major_order(list.size()))) {}

  bool defined() const { return !shape.empty(); }
  DType dtype() const { return kFloat32; }
  int64_t dim() const { return static_cast<int64_t>(shape.size()); }
  ListRef<Size> sizes() const { return shape; }
  ListRef<Size> strides() const { return steps; }
  Size size(int64_t d) const { return shape[shape::wrap_dim(d, dim())]; }
  Size stride(int64_t d) const { return steps[shape::wrap_dim(d, dim())]; }
  Size numel() const { return shape[0] * steps[0]; }
  Size storage_offset() const { return 0; }
  bool is_contiguous() const { return true; }

  BasicDims<Size> shape;
  BasicDims<Size> steps;
};

}  // namespace opdock::test

template <>
class opdock::shape::Operand<opdock::test::Symbolic> {
 public:
  test::Symbolic given;
  const test::Symbolic& operator*() const { return given; }
  const test::Symbolic* operator->() const { return &given; }
  void cast(DType /*dtype*/) {}
  void expand(ListRef<test::Size> /*sizes*/) {}
};

namespace opdock::test {
namespace {

using Sizes = BasicDims<Size>;
using Operand = shape::Operand<Symbolic>;

const Size n("n", 10);
const Size m("m", 12);

template <class Spec>
std::string sizes_of(const Spec& spec) {
  return describe_list(spec.sizes);
}

TEST(SymbolicShapes, PassThroughProductsAndReductions) {
  Operand none;
  Operand input{{n, m, 8}};
  Dims dim{-2};
  EXPECT_EQ(sizes_of(shape::mm<Symbolic>({n, 8}, {8, m})), "n m");
  EXPECT_EQ(sizes_of(shape::linear<Symbolic>(*input, {5, 8}, none)), "n m 5");
  EXPECT_EQ(sizes_of(shape::sum(input, dim, true, std::nullopt)), "n 1 8");
  EXPECT_EQ(sizes_of(shape::native_layer_norm(*input, Sizes{8}, none, none, 0)[1]), "n m 1");
  const Symbolic column{n, 1};
  const Symbolic row{m};
  EXPECT_EQ(sizes_of(shape::pointwise<Symbolic>({}, kFloat32, {&column, &row})), "n m");
}

TEST(SymbolicShapes, BecomeExpressionsInViewsAndWindows) {
  const Symbolic x{n, 4};
  EXPECT_EQ(sizes_of(shape::view<Symbolic>(x, {-1, 2})), "((n*4)/2) 2");
  EXPECT_EQ(sizes_of(shape::slice<Symbolic>(x, 0, 1, std::nullopt, 1)), "(n-1) 4");
  EXPECT_EQ(shape::select<Symbolic>(x, 0, -1).offset.text, "(0+((-1+n)*4))");
  Sizes stride{2};
  Sizes padding{1};
  Sizes dilation{1};
  Sizes output_padding{0};
  EXPECT_EQ(sizes_of(shape::convolution<Symbolic>({n, 3, m}, {6, 3, 3}, {}, stride, padding,
                                                  dilation, false, output_padding, 1)),
            "n 6 (((((m+2)-3)+0)/2)+1)");
}

}  // namespace
}  // namespace opdock::test
