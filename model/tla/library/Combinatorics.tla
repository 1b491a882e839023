---- MODULE Combinatorics ----
EXTENDS Naturals
LOCAL Product(S) == __FoldSet(LAMBDA product, x : product * x, 1, S)
factorial[n \in __Naturals] == Product(1..n)
choose(n, k) ==
  IF n < 0 \/ k < 0 THEN __Raise("choose needs natural numbers")
  ELSE IF k > n THEN 0
  ELSE Product((n - k + 1)..n) \div Product(1..k)
====
