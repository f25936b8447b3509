#include "graph_support.hpp"

namespace ironsand {
namespace {

using namespace testing;
using ::testing::ElementsAre;

/// Copies a view of 0, 1, ... 23 as (4, 6), checked, and returns what the call's bounds cover.
std::vector<double> copied(const std::function<Handle(Handle, Expression)>& view, int value) {
  Graph graph({"x", scratchpad("n")},
              [&](const Handle& x, const Expression& n) { return copy(view(x, n)); });
  const Tensor x = Tensor::arange(array_of<bf16>(4, 6));
  graph.compile({{"x", x.type()}}, {.check = true});
  graph(x, value);
  return numbers(graph.reference({x}, {{"n", value}}));
}

TEST(Expression, FollowsOneValue) {
  const Expression n = Expression::of("n");
  EXPECT_EQ((clamp(2 * n - 7, -3, std::nullopt) / 2 % 4).evaluate(1), 2);
  EXPECT_EQ((n + 16 - n).constant(), 16);
  EXPECT_EQ((6 * n + 3) / 3, 2 * n + 1);
  EXPECT_THAT(error_of([&] { n + Expression::of("m"); }), Says("one per-call value"));
  EXPECT_THAT(error_of([&] { n* n; }), Says("one must be a constant"));
  EXPECT_THAT(error_of([&] { n * (1LL << 40) * (1LL << 40); }), Says("overflows"));
}

TEST(Handle, ViewsOfViewsCopyTheRightElements) {
  EXPECT_THAT(copied([](const auto& x, const auto& n) { return x.transpose()[n]; }, 5),
              ElementsAre(5, 11, 17, 23));
  EXPECT_THAT(copied([](const auto& x, const auto&) { return x[-1][Slice{1, {}, 2}]; }, 0),
              ElementsAre(19, 21, 23));
  EXPECT_THAT(copied([](const auto& x, const auto& n) { return x[n % 4].reshape({2, -1})[1]; }, 6),
              ElementsAre(15, 16, 17));
  EXPECT_THAT(copied([](const auto& x, const auto& n) { return x[2][Slice{n, n + 2}]; }, 3),
              ElementsAre(15, 16));
  EXPECT_THAT(copied([](const auto& x, const auto&) { return x.at({1, {{2, 0}, {2, 7}}}); }, 0),
              ElementsAre(1, 8, 1, 8));
}

TEST(Handle, ABoundSurvivesTransposingAndReshaping) {
  EXPECT_THAT(
      copied([](const auto& x, const auto& n) { return x.first(n).transpose()[Slice{0, 2}]; }, 3),
      ElementsAre(0, 6, 12, 1, 7, 13));
  EXPECT_THAT(copied([](const auto& x, const auto& n) { return x.first(n).reshape({-1, 3}); }, 1),
              ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(copied([](const auto& x, const auto& n) { return x.first(n); }, 0), ElementsAre());
}

TEST(Handle, ABoundedWindowWritesNothingElse) {
  const Handle cache = state(array_of<bf16>(6, 2));
  Graph graph({"x", scratchpad("start"), scratchpad("rows")},
              [&](const Handle& x, const Expression& start, const Expression& rows) {
                copy(x.first(rows), cache[Slice{start, start + 3}].first(rows));
              });
  const Tensor x = Tensor::arange(array_of<bf16>(3, 2), 1);
  graph(x, 3, 2);
  EXPECT_THAT(numbers(graph.versions()[0].contents(cache)),
              ElementsAre(0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 0, 0));
  EXPECT_THAT(error_of([&] { graph(x, 4, 3); }), Says("start + rows is 7", "from 0 to 6"));
}

TEST(Handle, OverlappingCopiesReadBeforeTheyWrite) {
  const Handle line = state(array_of<std::int32_t>(4, 2000));
  Graph shift({"x"}, [&](const Handle& x) {
    copy(line.first(3), line[Slice{.start = 1}]);
    copy(x, line[0]);
    return copy(line.transpose()[1999]);
  });
  for (const int value : {1, 2}) shift(Tensor::full(array_of<std::int32_t>(2000), value));
  EXPECT_THAT(numbers(shift(Tensor::full(array_of<std::int32_t>(2000), 3))),
              ElementsAre(3, 2, 1, 0));
}

TEST(Handle, IdsGatherRowsAndAreCheckedUpToTheirBound) {
  const Handle table = weight(Tensor::arange(array_of<bf16>(5, 2)));
  Graph graph({"ids", scratchpad("n")}, [&](const Handle& ids, const Expression& n) {
    return copy(table.rows(ids.first(n)));
  });
  EXPECT_THAT(numbers(graph(Tensor::of({4, 0, 9}), 2), 4), ElementsAre(8, 9, 0, 1));
  EXPECT_THAT(step_names(graph.versions()[0].recording()), ElementsAre("Gather"));
  EXPECT_THAT(error_of([&] { graph(Tensor::of({4, 0, 9}), 3); }), Says("ids[2] is 9", "5 rows"));
}

TEST(Handle, RefusesIndicesThatHaveNoMeaning) {
  const auto refusal = [](const std::function<Handle(Handle, Expression)>& view) {
    return error_of([&] { copied(view, 1); });
  };
  EXPECT_THAT(refusal([](const auto& x, const auto&) { return x[4]; }),
              Says("index 4 is outside", "handle_test"));
  EXPECT_THAT(refusal([](const auto& x, const auto&) { return x.index({0, 0, 0}); }),
              Says("too many"));
  EXPECT_THAT(refusal([](const auto& x, const auto& n) { return x[Slice{1, n}]; }),
              Says("must start at 0"));
  EXPECT_THAT(refusal([](const auto& x, const auto& n) { return x[Slice{.start = n}]; }),
              Says("fixed width"));
  EXPECT_THAT(refusal([](const auto& x, const auto& n) { return x.first(n).first(1); }),
              Says("already bounded"));
  EXPECT_THAT(refusal([](const auto& x, const auto& n) { return x.first(n / 2); }),
              Says("may not floor"));
  EXPECT_THAT(refusal([](const auto& x, const auto& n) { return x.first(n)[n]; }),
              Says("bound of x"));
  EXPECT_THAT(refusal([](const auto& x, const auto& n) { return x.first(n).reshape({6, 4}); }),
              Says("carry over"));
  EXPECT_THAT(refusal([](const auto& x, const auto&) { return x.reshape({5, -1}); }),
              Says("to (5, -1)"));
  EXPECT_THAT(
      refusal([](const auto& x, const auto&) { return state(x.type()).transpose().reshape({24}); }),
      Says("copy the view"));
  EXPECT_THAT(refusal([](const auto& x, const auto&) { return x.transpose({0, 0}); }),
              Says("not an order"));
  EXPECT_THAT(refusal([](const auto& x, const auto&) { return x.at({20, {{5, 1}}}); }),
              Says("leaves x"));
}

}  // namespace
}  // namespace ironsand
