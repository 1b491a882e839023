------------------------------ MODULE JobQueue ------------------------------
(* Workers lease jobs from a queue. A lease can expire at any moment, even  *)
(* while its worker is still busy, and the job then goes to another worker. *)
(* Leases are numbered, and the queue accepts a result only with the number *)
(* of the current one. After MaxLeases the job is set aside.                *)
EXTENDS Naturals, TLC

CONSTANTS Workers, Jobs, MaxLeases

VARIABLES jobs,    \* the queue's table; `result` is the lease that produced it, or 0
          workers  \* what each worker believes, which may be out of date
vars == <<jobs, workers>>

Resting == [phase |-> "resting"]

TypeOK ==
  /\ jobs \in [Jobs -> [status : {"ready", "leased", "done", "shelved"},
                        lease : 0..MaxLeases, result : 0..MaxLeases]]
  /\ \A w \in Workers :
       \/ workers[w] = Resting
       \/ workers[w] \in [phase : {"working", "reporting"}, job : Jobs, lease : 1..MaxLeases]

Init ==
  /\ jobs = [j \in Jobs |-> [status |-> "ready", lease |-> 0, result |-> 0]]
  /\ workers = [w \in Workers |-> Resting]

Take(w, j) ==
  /\ workers[w].phase = "resting"
  /\ jobs[j].status = "ready"
  /\ jobs' = [jobs EXCEPT ![j].status = "leased", ![j].lease = @ + 1]
  /\ workers' = [workers EXCEPT ![w] = [phase |-> "working", job |-> j, lease |-> jobs[j].lease + 1]]

Work(w) ==
  /\ workers[w].phase = "working"
  /\ workers' = [workers EXCEPT ![w].phase = "reporting"]
  /\ UNCHANGED jobs

IsCurrent(ticket) ==
  /\ jobs[ticket.job].status = "leased"
  /\ jobs[ticket.job].lease = ticket.lease

Submit(w) ==
  LET ticket == workers[w] IN
  /\ ticket.phase = "reporting"
  /\ jobs' = IF IsCurrent(ticket)
               THEN [jobs EXCEPT ![ticket.job].status = "done", ![ticket.job].result = ticket.lease]
               ELSE jobs
  /\ workers' = [workers EXCEPT ![w] = Resting]

\* The queue does not notice a crash. It waits for the lease to expire.
Crash(w) ==
  /\ workers[w].phase # "resting"
  /\ workers' = [workers EXCEPT ![w] = Resting]
  /\ UNCHANGED jobs

\* Nor does the worker notice an expiry.
Expire(j) ==
  /\ jobs[j].status = "leased"
  /\ jobs' = [jobs EXCEPT ![j].status = IF jobs[j].lease < MaxLeases THEN "ready" ELSE "shelved"]
  /\ UNCHANGED workers

Settled(j) == jobs[j].status \in {"done", "shelved"}

\* An empty queue is not a deadlock.
Drained == (\A j \in Jobs : Settled(j)) /\ UNCHANGED vars

Serve(w) == Work(w) \/ Submit(w) \/ \E j \in Jobs : Take(w, j)

Next ==
  \/ \E w \in Workers : Serve(w) \/ Crash(w)
  \/ \E j \in Jobs : Expire(j)
  \/ Drained

Spec ==
  /\ Init /\ [][Next]_vars
  /\ \A w \in Workers : WF_vars(Serve(w))
  /\ \A j \in Jobs : WF_vars(Expire(j))

ResultIsFromLastLease == \A j \in Jobs : jobs[j].status = "done" => jobs[j].result = jobs[j].lease

SettledIsFinal == [][\A j \in Jobs : Settled(j) => jobs'[j] = jobs[j]]_vars

EveryJobSettles == \A j \in Jobs : <>Settled(j)

\* Renaming workers or jobs changes nothing, so one state of each kind is enough.
Renamings == Permutations(Workers) \union Permutations(Jobs)
=============================================================================
