---------------------------- MODULE AtomicCommit ----------------------------
(* What a commit protocol must do, with no coordinator and no messages: a   *)
(* transaction gets one outcome, and each shard then applies it.            *)
CONSTANT Shards

VARIABLES outcome,  \* "open", "commit" or "abort"
          applied   \* the shards that have acted on it
vars == <<outcome, applied>>

Init == outcome = "open" /\ applied = {}

Decide ==
  /\ outcome = "open"
  /\ outcome' \in {"commit", "abort"}
  /\ UNCHANGED applied

\* A shard that rolls back alone settles the outcome by doing so.
Veto(s) ==
  /\ outcome = "open"
  /\ outcome' = "abort"
  /\ applied' = {s}

Apply(s) ==
  /\ outcome # "open"
  /\ applied' = applied \union {s}
  /\ UNCHANGED outcome

Next == Decide \/ \E s \in Shards : Veto(s) \/ Apply(s)

Spec == Init /\ [][Next]_vars /\ WF_vars(Next)
=============================================================================
