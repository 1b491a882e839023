---- MODULE BagsExt ----
LOCAL INSTANCE Bags
LOCAL INSTANCE Integers
LOCAL INSTANCE Folds
BagAdd(B, x) == (x :> CopiesIn(x, B) + 1) @@ B
BagRemoveAll(B, x) == [other \in (DOMAIN B) \ {x} |-> B[other]]
BagRemove(B, x) == IF CopiesIn(x, B) = 1 THEN BagRemoveAll(B, x) ELSE [B EXCEPT ![x] = @ - 1]
LOCAL Repeat(op(_, _), start, x, copies) ==
  IF copies > 0 THEN __FoldSet(LAMBDA result, copy : op(result, x), start, 1..copies)
  ELSE __Raise("a bag maps each element to a positive number")
MapThenFoldBag(op(_, _), base, f(_), choose(_), B) ==
  MapThenFoldSet(op, base, LAMBDA x : Repeat(op, base, f(x), B[x]), LAMBDA S : CHOOSE x \in S : TRUE, DOMAIN B)
\* op takes the result so far, then the element, once for each copy.
FoldBag(op(_, _), base, B) == __FoldSet(LAMBDA result, x : Repeat(op, result, x, B[x]), base, DOMAIN B)
SumBag(B) == FoldBag(+, 0, B)
ProductBag(B) == FoldBag(LAMBDA product, x : product * x, 1, B)
====
