---- MODULE Functions ----
EXTENDS Integers, Folds
Restrict(f, keys) == [key \in keys |-> f[key]]
RestrictDomain(f, Keep(_)) == [key \in {k \in DOMAIN f : Keep(k)} |-> f[key]]
RestrictValues(f, Keep(_)) == [key \in {k \in DOMAIN f : Keep(f[k])} |-> f[key]]
IsRestriction(part, whole) == \A key \in DOMAIN part : key \in DOMAIN whole /\ part[key] = whole[key]
Range(f) == {f[key] : key \in DOMAIN f}
Pointwise(f, g, Combine(_, _)) == [key \in DOMAIN f |-> Combine(f[key], g[key])]
\* A value that f does not take maps to any key.
Inverse(f, keys, values) ==
  LET taken == Range(f) IN [value \in values |-> CHOOSE key \in keys : value \notin taken \/ f[key] = value]
AntiFunction(f) == [value \in Range(f) |-> CHOOSE key \in DOMAIN f : f[key] = value]
IsInjective(f) == __Cardinality(Range(f)) = __Cardinality(DOMAIN f)
Injection(S, T) == {f \in [S -> T] : IsInjective(f)}
Surjection(S, T) == {f \in [S -> T] : T \subseteq Range(f)}
Bijection(S, T) == {f \in [S -> T] : IsInjective(f) /\ T \subseteq Range(f)}
ExistsInjection(S, T) == __Cardinality(S) <= __Cardinality(T)
ExistsSurjection(S, T) == IF T = {} THEN S = {} ELSE __Cardinality(S) >= __Cardinality(T)
ExistsBijection(S, T) == __Cardinality(S) = __Cardinality(T)
\* op takes the value first, then the result so far.
FoldFunctionOnSet(op(_, _), base, f, keys) ==
  IF __KindOf(f) = "function" THEN __FoldSet(LAMBDA result, key : op(f[key], result), base, keys)
  ELSE __Raise("only a function can be folded here")
FoldFunction(op(_, _), base, f) == __FoldSet(LAMBDA result, key : op(f[key], result), base, DOMAIN f)
SumFunctionOnSet(f, keys) == __FoldSet(LAMBDA sum, key : sum + f[key], 0, keys)
SumFunction(f) == SumFunctionOnSet(f, DOMAIN f)
====
