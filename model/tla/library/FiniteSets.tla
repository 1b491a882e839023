---- MODULE FiniteSets ----
LOCAL INSTANCE Naturals
LOCAL INSTANCE Sequences
IsFiniteSet(S) == __IsFinite(S)
Cardinality(S) == __Cardinality(S)
====
