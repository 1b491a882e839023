---- MODULE Bags ----
\* A bag maps each of its elements to the number of its copies.
EXTENDS TLC
LOCAL INSTANCE Naturals
LOCAL Total(Count(_), S) == __FoldSet(LAMBDA sum, x : sum + Count(x), 0, S)
LOCAL Positive(f) == [x \in {y \in DOMAIN f : f[y] > 0} |-> f[x]]

IsABag(B) == __KindOf(B) = "function" /\ \A x \in DOMAIN B : __KindOf(B[x]) = "integer" /\ B[x] > 0
BagToSet(B) == DOMAIN B
SetToBag(S) == [x \in S |-> 1]
BagIn(x, B) == x \in DOMAIN B
EmptyBag == <<>>
CopiesIn(x, B) == IF x \in DOMAIN B THEN B[x] ELSE 0
A (+) B == __BagPlus(A, B, [x \in DOMAIN A \cup DOMAIN B |-> CopiesIn(x, A) + CopiesIn(x, B)])
A (-) B == __BagMinus(A, B, Positive([x \in DOMAIN A |-> A[x] - CopiesIn(x, B)]))
BagUnion(bags) == __FoldSet(LAMBDA all, B : all (+) B, <<>>, bags)
A \sqsubseteq B == \A x \in DOMAIN A : A[x] <= CopiesIn(x, B)
SubBag(B) ==
  __FoldSet(LAMBDA parts, x : parts \cup {(x :> n) @@ part : part \in parts, n \in 1..B[x]}, {<<>>}, DOMAIN B)
BagOfAll(F(_), B) == __FoldSet(LAMBDA image, x : image (+) (F(x) :> B[x]), <<>>, DOMAIN B)
BagCardinality(B) == Total(LAMBDA x : B[x], DOMAIN B)
====
