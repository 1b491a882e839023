---- MODULE Paxos ----
\* Single-decree Paxos.
EXTENDS Integers
CONSTANTS Acceptor, Value, Quorum, None, MaxBallot
ASSUME QuorumsMeet == Quorum \subseteq SUBSET Acceptor /\ \A p, q \in Quorum : p \cap q # {}
Ballot == 0..MaxBallot
VARIABLES promised, promises, proposals, accepts, decided
Init == promised = [a \in Acceptor |-> -1] /\ promises = {} /\ proposals = {} /\ accepts = {} /\ decided = {}
Promise(a, b) ==
  /\ b > promised[a] /\ promised' = [promised EXCEPT ![a] = b]
  /\ LET own == {m \in accepts : m.from = a}
         last == IF own = {} THEN [ballot |-> -1, value |-> None] ELSE CHOOSE m \in own : \A o \in own : o.ballot <= m.ballot
     IN promises' = promises \cup {[from |-> a, ballot |-> b, last |-> last.ballot, value |-> last.value]}
  /\ UNCHANGED <<proposals, accepts, decided>>
Propose(b, v) ==
  /\ \A p \in proposals : p.ballot # b
  /\ \E q \in Quorum :
       LET heard == {m \in promises : m.ballot = b /\ m.from \in q} IN
       /\ \A a \in q : \E m \in heard : m.from = a
       /\ \/ \A m \in heard : m.last = -1
          \/ \E m \in heard : m.value = v /\ \A o \in heard : o.last <= m.last
  /\ proposals' = proposals \cup {[ballot |-> b, value |-> v]}
  /\ UNCHANGED <<promised, promises, accepts, decided>>
Accept(a, p) ==
  /\ p.ballot >= promised[a] /\ promised' = [promised EXCEPT ![a] = p.ballot]
  /\ accepts' = accepts \cup {[from |-> a, ballot |-> p.ballot, value |-> p.value]}
  /\ UNCHANGED <<promises, proposals, decided>>
Decide(b, v) ==
  /\ \E q \in Quorum : \A a \in q : [from |-> a, ballot |-> b, value |-> v] \in accepts
  /\ decided' = decided \cup {v}
  /\ UNCHANGED <<promised, promises, proposals, accepts>>
Next == \/ \E a \in Acceptor : (\E b \in Ballot : Promise(a, b)) \/ (\E p \in proposals : Accept(a, p))
        \/ \E b \in Ballot, v \in Value : Propose(b, v) \/ Decide(b, v)
Agreement == \A v, w \in decided : v = w
====
