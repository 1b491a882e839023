---- MODULE Election ----
\* Leader election in terms, by a majority of votes.
EXTENDS Integers, FiniteSets
CONSTANTS Node, Nil
VARIABLES term, role, votedFor, votes, msgs
Init == /\ term = [n \in Node |-> 0]
        /\ role = [n \in Node |-> "follower"]
        /\ votedFor = [n \in Node |-> Nil]
        /\ votes = [n \in Node |-> {}]
        /\ msgs = {}
Stand(n) == /\ term' = [term EXCEPT ![n] = @ + 1]
            /\ role' = [role EXCEPT ![n] = "candidate"]
            /\ votedFor' = [votedFor EXCEPT ![n] = Nil]
            /\ votes' = [votes EXCEPT ![n] = {}]
            /\ msgs' = msgs \cup {[type |-> "ask", from |-> n, term |-> term[n] + 1]}
CatchUp(n, m) == /\ m.term > term[n]
                 /\ term' = [term EXCEPT ![n] = m.term]
                 /\ role' = [role EXCEPT ![n] = "follower"]
                 /\ votedFor' = [votedFor EXCEPT ![n] = Nil]
                 /\ UNCHANGED <<votes, msgs>>
Vote(n, m) == /\ m.type = "ask" /\ m.term = term[n] /\ votedFor[n] \in {Nil, m.from}
              /\ votedFor' = [votedFor EXCEPT ![n] = m.from]
              /\ msgs' = msgs \cup {[type |-> "vote", from |-> n, to |-> m.from, term |-> m.term]}
              /\ UNCHANGED <<term, role, votes>>
Count(n, m) == /\ m.type = "vote" /\ m.to = n /\ m.term = term[n] /\ role[n] = "candidate"
               /\ votes' = [votes EXCEPT ![n] = @ \cup {m.from}]
               /\ UNCHANGED <<term, role, votedFor, msgs>>
Lead(n) == /\ role[n] = "candidate" /\ 2 * Cardinality(votes[n]) > Cardinality(Node)
           /\ role' = [role EXCEPT ![n] = "leader"]
           /\ UNCHANGED <<term, votedFor, votes, msgs>>
Next == \E n \in Node : Stand(n) \/ Lead(n) \/ \E m \in msgs : CatchUp(n, m) \/ Vote(n, m) \/ Count(n, m)
OneLeader == \A a, b \in Node : role[a] = "leader" /\ role[b] = "leader" /\ term[a] = term[b] => a = b
====
