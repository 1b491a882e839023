---- MODULE DyadicRationals ----
\* Fractions whose denominator is a power of two, as records of `num` and `den`.
LOCAL INSTANCE Integers
RECURSIVE Divisor(_, _)
LOCAL Divisor(a, b) == IF b = 0 THEN a ELSE Divisor(b, a % b)
LOCAL Lowest(top, bottom) == LET common == Divisor(top, bottom) IN [num |-> top \div common, den |-> bottom \div common]

IsDyadicRational(r) == r.den > 0 /\ __BitAnd(r.den, r.den - 1) = 0
Zero == [num |-> 0, den |-> 1]
One == [num |-> 1, den |-> 1]
Add(r, s) == IF r = Zero THEN s ELSE Lowest(r.num * s.den + s.num * r.den, r.den * s.den)
Half(r) == Lowest(r.num, 2 * r.den)
PrettyPrint(r) == IF r \in {Zero, One} THEN __ToString(r.num) ELSE __Format("%s/%s", <<r.num, r.den>>)
====
