# Conformance cases that are known to fail, each with its reason. One that passes fails the run, so
# the list cannot go stale. An entry reads:
#
#   - cases: tanh/float16
#     reason: The unit's table has 8 bits.
format: 1
failures:
