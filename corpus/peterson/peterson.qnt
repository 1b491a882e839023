/// Peterson's algorithm (1981): two processes share a critical section by plain reads and writes.
///
/// A process raises its flag, gives the turn away, and waits until the other has no flag up or has given the turn
/// back.
module peterson {
  pure val PROCS = Set(0, 1)
  pure def other(p: int): int = 1 - p

  type Place = Idle | Raised | Waiting | Inside

  var pc: int -> Place
  var wants: int -> bool
  var turn: int

  action init = {
    nondet first = PROCS.oneOf()
    all {
      pc' = PROCS.mapBy(_ => Idle),
      wants' = PROCS.mapBy(_ => false),
      turn' = first,
    }
  }

  action raise(p: int): bool = all {
    pc.get(p) == Idle,
    wants' = wants.set(p, true),
    pc' = pc.set(p, Raised),
    turn' = turn,
  }

  action giveWay(p: int): bool = all {
    pc.get(p) == Raised,
    turn' = other(p),
    pc' = pc.set(p, Waiting),
    wants' = wants,
  }

  action enter(p: int): bool = all {
    pc.get(p) == Waiting,
    not(wants.get(other(p))) or turn == p,
    pc' = pc.set(p, Inside),
    wants' = wants, turn' = turn,
  }

  action leave(p: int): bool = all {
    pc.get(p) == Inside,
    wants' = wants.set(p, false),
    pc' = pc.set(p, Idle),
    turn' = turn,
  }

  action proceed(p: int): bool = any { giveWay(p), enter(p), leave(p) }

  action step = {
    nondet p = PROCS.oneOf()
    any { raise(p), proceed(p) }
  }

  val mutualExclusion = not(pc.get(0) == Inside and pc.get(1) == Inside)

  /// A process may stay idle, but once it has raised its flag it keeps going.
  temporal fairness = PROCS.forall(p => weakFair(proceed(p), pc))
  /// Does not hold alone: without fairness, a process may stop anywhere for ever.
  temporal everyoneEnters = PROCS.forall(p => always(pc.get(p) == Raised implies eventually(pc.get(p) == Inside)))
  temporal noStarvation = fairness implies everyoneEnters

  run bothWaiting = init.then(raise(0)).then(raise(1)).then(giveWay(0)).then(giveWay(1))

  run firstToGiveWayEntersTest = bothWaiting.then(enter(0)).expect(pc.get(0) == Inside)
  run lastToGiveWayWaitsTest = bothWaiting.then(enter(1).fail())
}
