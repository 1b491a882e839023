------------------------ MODULE TwoPhaseCommitBroken ------------------------
(* The bug: a shard that has voted yes may still time out and roll back,    *)
(* although the coordinator may be committing on the strength of that vote. *)
(* The configuration swaps this in for MayGiveUp.                           *)
EXTENDS TwoPhaseCommit

Impatient(s) == shards[s] \in {"working", "promised"}
=============================================================================
