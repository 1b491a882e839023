---- MODULE Consensus ----
\* Each node votes once. A node with the votes of a quorum leads, and decides a value.
CONSTANTS Node, Value, Quorum
ASSUME QuorumsMeet == Quorum \subseteq SUBSET Node /\ \A p, q \in Quorum : p \cap q # {}
VARIABLES asked, voted, ballots, votes, leader, decided
Init == /\ asked = {} /\ ballots = {}
        /\ voted = [n \in Node |-> FALSE] /\ leader = [n \in Node |-> FALSE]
        /\ votes = [n \in Node |-> {}] /\ decided = [n \in Node |-> {}]
Ask(a, b) == asked' = asked \cup {<<a, b>>} /\ UNCHANGED <<voted, ballots, votes, leader, decided>>
Vote(a, b) == /\ ~voted[a] /\ <<b, a>> \in asked
              /\ ballots' = ballots \cup {<<a, b>>} /\ voted' = [voted EXCEPT ![a] = TRUE]
              /\ asked' \in {asked, asked \ {<<b, a>>}}
              /\ UNCHANGED <<votes, leader, decided>>
Count(a, b) == /\ <<b, a>> \in ballots
               /\ votes' = [votes EXCEPT ![a] = @ \cup {b}]
               /\ UNCHANGED <<asked, voted, ballots, leader, decided>>
Lead(n) == /\ \E q \in Quorum : q \subseteq votes[n]
           /\ leader' = [leader EXCEPT ![n] = TRUE]
           /\ UNCHANGED <<asked, voted, ballots, votes, decided>>
Decide(n, v) == /\ leader[n] /\ decided[n] = {}
                /\ decided' = [decided EXCEPT ![n] = {v}]
                /\ UNCHANGED <<asked, voted, ballots, votes, leader>>
Next == \/ \E a, b \in Node : Ask(a, b) \/ Vote(a, b) \/ Count(a, b)
        \/ \E n \in Node : Lead(n) \/ \E v \in Value : Decide(n, v)
Agreement == \A a, b \in Node : \A v \in decided[a], w \in decided[b] : v = w
====
