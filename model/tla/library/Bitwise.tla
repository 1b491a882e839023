---- MODULE Bitwise ----
LOCAL INSTANCE Integers
a & b == __BitAnd(a, b)
a | b == __BitOr(a, b)
a ^^ b == __BitXor(a, b)
RECURSIVE Ones(_)
LOCAL Ones(n) == IF n <= 0 THEN 0 ELSE 2 * Ones(n \div 2) + 1
\* Flips the bits up to the highest one that is set.
Not(n) == Ones(n) - n
shiftR(n, places) == n \div 2^places
====
