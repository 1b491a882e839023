/// `jobQueue` with a bug: the queue checks that the job is leased, but not that the lease is the worker's own. A
/// worker that slept through an expiry then overwrites its successor.
module jobQueueBroken {
  pure val WORKERS = Set("ann", "bob")
  pure val JOBS = Set(1, 2)
  pure val MAX_LEASES = 2

  type Status = Ready | Leased | Done | Shelved
  /// `result` is the lease that produced the result, or 0.
  type Job = { status: Status, lease: int, result: int }
  type Ticket = { job: int, lease: int }
  type Phase = Resting | Working(Ticket) | Reporting(Ticket)

  /// The queue's table.
  var jobs: int -> Job
  /// What each worker believes, which may be out of date.
  var workers: str -> Phase

  action init = all {
    jobs' = JOBS.mapBy(_ => { status: Ready, lease: 0, result: 0 }),
    workers' = WORKERS.mapBy(_ => Resting),
  }

  action blocked = all { false, jobs' = jobs, workers' = workers }

  action take(w: str, j: int): bool = {
    val nextLease = jobs.get(j).lease + 1
    all {
      workers.get(w) == Resting,
      jobs.get(j).status == Ready,
      jobs' = jobs.setBy(j, job => { ...job, status: Leased, lease: nextLease }),
      workers' = workers.set(w, Working({ job: j, lease: nextLease })),
    }
  }

  action work(w: str): bool = match workers.get(w) {
    | Working(ticket) => all { workers' = workers.set(w, Reporting(ticket)), jobs' = jobs }
    | _ => blocked
  }

  /// The bug: the number of the lease is not compared.
  def isCurrent(ticket: Ticket): bool = jobs.get(ticket.job).status == Leased

  action submit(w: str): bool = match workers.get(w) {
    | Reporting(ticket) => all {
        jobs' =
          if (isCurrent(ticket)) jobs.setBy(ticket.job, job => { ...job, status: Done, result: ticket.lease })
          else jobs,
        workers' = workers.set(w, Resting),
      }
    | _ => blocked
  }

  /// The queue does not notice a crash. It waits for the lease to expire.
  action crash(w: str): bool = all {
    workers.get(w) != Resting,
    workers' = workers.set(w, Resting),
    jobs' = jobs,
  }

  /// Nor does the worker notice an expiry.
  action expire(j: int): bool = all {
    jobs.get(j).status == Leased,
    jobs' = jobs.setBy(j, job => { ...job, status: if (job.lease < MAX_LEASES) Ready else Shelved }),
    workers' = workers,
  }

  action serve(w: str): bool = any {
    work(w),
    submit(w),
    nondet j = JOBS.oneOf()
    take(w, j),
  }

  action step = any {
    nondet w = WORKERS.oneOf()
    any { serve(w), crash(w) },
    nondet j = JOBS.oneOf()
    expire(j),
  }

  val resultIsFromLastLease =
    JOBS.forall(j => jobs.get(j).status == Done implies jobs.get(j).result == jobs.get(j).lease)

  run staleWorkerWinsTest =
    init.then(take("ann", 1)).then(expire(1)).then(take("bob", 1)).then(work("ann")).then(submit("ann"))
      .expect(not(resultIsFromLastLease))
}
