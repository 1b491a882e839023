---- MODULE Reals ----
\* Specs may mention real numbers, but cannot compute with them.
EXTENDS Integers
Real == __Raise("the set Real cannot be evaluated")
a / b == IF b # 0 /\ __TruncMod(a, b) = 0 THEN __TruncDiv(a, b)
         ELSE __Raise("this quotient is not an integer, and real numbers cannot be evaluated")
Infinity == __Raise("Infinity cannot be evaluated")
====
