/// `peterson` with a bug: a process gives way before it raises its flag. The other can then give way too, see no
/// flag and enter, and the first finds that the turn is its own.
module petersonBroken {
  pure val PROCS = Set(0, 1)
  pure def other(p: int): int = 1 - p

  type Place = Idle | Yielded | Waiting | Inside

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
    pc.get(p) == Yielded,
    wants' = wants.set(p, true),
    pc' = pc.set(p, Waiting),
    turn' = turn,
  }

  /// The bug: this comes first.
  action giveWay(p: int): bool = all {
    pc.get(p) == Idle,
    turn' = other(p),
    pc' = pc.set(p, Yielded),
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

  action proceed(p: int): bool = any { raise(p), enter(p), leave(p) }

  action step = {
    nondet p = PROCS.oneOf()
    any { giveWay(p), proceed(p) }
  }

  val mutualExclusion = not(pc.get(0) == Inside and pc.get(1) == Inside)

  run bothEnterTest =
    init.then(giveWay(0)).then(giveWay(1)).then(raise(1)).then(enter(1)).then(raise(0)).then(enter(0))
      .expect(not(mutualExclusion))
}
