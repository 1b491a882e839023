---- MODULE Quorum ----
\* The families of subsets that are closed upwards, and in which any two members meet.
QuorumSystem(S) ==
  {family \in (SUBSET (SUBSET S)) \ {{}} :
     \A quorum \in family : (\A other \in family : quorum \cap other # {}) /\ \A x \in S : quorum \cup {x} \in family}
====
