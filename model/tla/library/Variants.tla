---- MODULE Variants ----
\* A variant is a record of `tag` and `value`.
UNIT == "U_OF_UNIT"
Variant(name, payload) == [tag |-> name, value |-> payload]
VariantTag(variant) == variant.tag
VariantFilter(name, S) == {variant.value : variant \in {member \in S : member.tag = name}}
VariantGetOrElse(name, variant, default) == IF variant.tag = name THEN variant.value ELSE default
VariantGetUnsafe(name, variant) == variant.value
====
