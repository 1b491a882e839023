---- MODULE Option ----
EXTENDS Variants, Apalache
Some(payload) == Variant("Some", payload)
None == Variant("None", UNIT)
IsSome(option) == option.tag = "Some"
IsNone(option) == option.tag = "None"
OptionCase(option, IfSome(_), IfNone(_)) == IF IsSome(option) THEN IfSome(option.value) ELSE IfNone(UNIT)
OptionMap(F(_), option) == IF IsSome(option) THEN Some(F(option.value)) ELSE None
OptionFlatMap(F(_), option) == IF IsSome(option) THEN F(option.value) ELSE None
OptionGetOrElse(option, default) == VariantGetOrElse("Some", option, default)
OptionToSeq(option) == IF IsSome(option) THEN <<option.value>> ELSE <<>>
OptionToSet(option) == IF IsSome(option) THEN {option.value} ELSE {}
OptionGuess(S) == IF S = {} THEN None ELSE Some(Guess(S))
OptionFunApp(f, option) == OptionMap(LAMBDA key : f[key], option)
OptionPartialFun(f, undefined) == [key \in DOMAIN f \cup undefined |-> IF key \in undefined THEN None ELSE Some(f[key])]
====
