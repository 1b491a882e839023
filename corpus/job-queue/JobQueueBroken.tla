--------------------------- MODULE JobQueueBroken ---------------------------
(* The bug: the queue checks that the job is leased, but not that the lease *)
(* is the worker's own. A worker that slept through an expiry then          *)
(* overwrites its successor. The configuration swaps this in for IsCurrent. *)
EXTENDS JobQueue

IsLeased(ticket) == jobs[ticket.job].status = "leased"
=============================================================================
