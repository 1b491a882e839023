---- MODULE BagsTheorems ----
EXTENDS Bags
LOCAL INSTANCE Naturals
Scaling(factor, B) == IF factor > 0 THEN [x \in DOMAIN B |-> factor * B[x]] ELSE EmptyBag
SeqToBag(s) == __FoldLeft(LAMBDA B, x : B (+) SetToBag({x}), EmptyBag, s)
====
