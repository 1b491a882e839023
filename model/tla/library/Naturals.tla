---- MODULE Naturals ----
Nat == __Naturals
a + b == __Add(a, b)
a - b == __Sub(a, b)
a * b == __Mul(a, b)
a ^ b == __Pow(a, b)
a < b == __Less(a, b)
a > b == __Greater(a, b)
a <= b == __LessEq(a, b)
a >= b == __GreaterEq(a, b)
\* The remainder, from 0 to b - 1.
a % b == __FloorMod(a, b)
\* Division that rounds down.
a \div b == __FloorDiv(a, b)
\* The integers from a to b, both included.
a .. b == __Interval(a, b)
====
