---- MODULE Randomization ----
LOCAL INSTANCE Naturals
LOCAL INSTANCE FiniteSets
RandomSubset(size, S) == __RandomSubset(size, S)
RandomSetOfSubsets(count, averageSize, S) == __RandomSetOfSubsets(count, averageSize, S)
TestRandomSetOfSubsets(count, averageSize, S) ==
  [attempt \in 1..5 |-> Cardinality(RandomSetOfSubsets(count, averageSize, S))]
====
