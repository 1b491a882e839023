---- MODULE FiniteSetsExt ----
EXTENDS Integers, FiniteSets, Folds, Functions
\* op takes the element first, then the result so far.
FoldSet(op(_, _), base, S) == __FoldSet(LAMBDA result, x : op(x, result), base, S)
ReduceSet(op(_, _), S, base) == __FoldSet(LAMBDA result, x : op(x, result), base, S)
SumSet(S) == __FoldSet(LAMBDA sum, x : sum + x, 0, S)
ProductSet(S) == __FoldSet(LAMBDA product, x : product * x, 1, S)
MapThenSumSet(Weight(_), S) == __FoldSet(LAMBDA sum, x : sum + Weight(x), 0, S)
FlattenSet(sets) == UNION sets
SymDiff(S, T) == (S \cup T) \ (S \cap T)
\* How many elements pass the test.
Quantify(S, Test(_)) == __FoldSet(LAMBDA count, x : IF Test(x) THEN count + 1 ELSE count, 0, S)
kSubset(size, S) == __KSubsets(size, S)
LOCAL AnyOf(S) == IF S = {} THEN __Raise("the empty set has no largest or smallest element") ELSE CHOOSE x \in S : TRUE
Max(S) == __FoldSet(LAMBDA best, x : IF x > best THEN x ELSE best, AnyOf(S), S)
Min(S) == __FoldSet(LAMBDA best, x : IF x < best THEN x ELSE best, AnyOf(S), S)
\* Every set made by taking one element from each of the sets.
Choices(sets) == __FoldSet(LAMBDA partial, S : {chosen \cup {x} : chosen \in partial, x \in S}, {{}}, sets)
ChooseUnique(S, Test(_)) ==
  LET passing == {x \in S : Test(x)}
  IN IF __Cardinality(passing) = 1 THEN CHOOSE x \in passing : TRUE
     ELSE __Raise("ChooseUnique needs exactly one element that passes the test")
====
