---- MODULE Combinatorics ----
EXTENDS Naturals
LOCAL Product(S) == __FoldSet(LAMBDA product, x : product * x, 1, S)
factorial[n \in __Naturals] == Product(1..n)
choose(n, k) ==
  IF k \in 0..n THEN Product((n - k + 1)..n) \div Product(1..k) ELSE __Raise("choose(n, k) needs k in 0..n")
====
