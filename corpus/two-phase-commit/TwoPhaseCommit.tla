--------------------------- MODULE TwoPhaseCommit ---------------------------
(* A transaction spans several shards. Each shard votes, and a vote for yes *)
(* is a promise to wait. The coordinator commits once it has counted every  *)
(* vote, and may abort at any time before that. Messages can be delayed,    *)
(* reordered and repeated, so the network is the set of all that were sent. *)
CONSTANT Shards

VARIABLES shards,    \* "working", "promised", "committed" or "rolled back"
          votes,     \* the yes votes that were sent
          counted,   \* those that reached the coordinator
          decision   \* "none", or what the coordinator has broadcast
vars == <<shards, votes, counted, decision>>

Init ==
  /\ shards = [s \in Shards |-> "working"]
  /\ votes = {}
  /\ counted = {}
  /\ decision = "none"

VoteYes(s) ==
  /\ shards[s] = "working"
  /\ shards' = [shards EXCEPT ![s] = "promised"]
  /\ votes' = votes \union {s}
  /\ UNCHANGED <<counted, decision>>

\* A shard may give up alone, but only before it has promised anything.
MayGiveUp(s) == shards[s] = "working"

GiveUp(s) ==
  /\ MayGiveUp(s)
  /\ shards' = [shards EXCEPT ![s] = "rolled back"]
  /\ UNCHANGED <<votes, counted, decision>>

Count(s) ==
  /\ decision = "none"
  /\ s \in votes \ counted
  /\ counted' = counted \union {s}
  /\ UNCHANGED <<shards, votes, decision>>

DecideCommit ==
  /\ decision = "none"
  /\ counted = Shards
  /\ decision' = "commit"
  /\ UNCHANGED <<shards, votes, counted>>

\* The coordinator's time-out.
DecideAbort ==
  /\ decision = "none"
  /\ decision' = "abort"
  /\ UNCHANGED <<shards, votes, counted>>

Finished(s) == shards[s] \in {"committed", "rolled back"}

Obey(s) ==
  /\ decision # "none"
  /\ ~Finished(s)
  /\ shards' = [shards EXCEPT ![s] = IF decision = "commit" THEN "committed" ELSE "rolled back"]
  /\ UNCHANGED <<votes, counted, decision>>

\* Finishing is not a deadlock.
Over == (\A s \in Shards : Finished(s)) /\ UNCHANGED vars

Next ==
  \/ \E s \in Shards : VoteYes(s) \/ GiveUp(s) \/ Count(s) \/ Obey(s)
  \/ DecideCommit \/ DecideAbort \/ Over

Spec ==
  /\ Init /\ [][Next]_vars
  /\ WF_vars(DecideCommit \/ DecideAbort)
  /\ \A s \in Shards : WF_vars(Obey(s))

Agreement == \A s, t \in Shards : ~(shards[s] = "committed" /\ shards[t] = "rolled back")

(* Refinement: seen through this mapping, every behaviour of the protocol   *)
(* is one of AtomicCommit, its fairness included.                           *)
Abstract == INSTANCE AtomicCommit WITH
  outcome <- CASE decision # "none" -> decision
               [] decision = "none" /\ \E s \in Shards : shards[s] = "rolled back" -> "abort"
               [] OTHER -> "open",
  applied <- {s \in Shards : Finished(s)}

Refinement == Abstract!Spec
=============================================================================
