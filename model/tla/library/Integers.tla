---- MODULE Integers ----
EXTENDS Naturals
Int == __Integers
-. a == __Neg(a)
====
