/// `notifyOnce` with a bug: a handler trusts what it saw in `look`, and sets the column with a plain write. Two
/// handlers can both look before either writes.
module notifyOnceBroken {
  pure val PARCELS = 1.to(3)
  pure val MAX_CRASHES = 2

  type Place = Recording | Looking | Flagging | Mailing | Done

  /// The parcels recorded in the database.
  var shipped: Set[int]
  /// The order's "mail sent" column.
  var flagged: bool
  /// Where each handler is; lost in a crash.
  var pc: int -> Place
  /// How many the customer has got.
  var mails: int
  var crashes: int

  action init = all {
    shipped' = Set(),
    flagged' = false,
    pc' = PARCELS.mapBy(_ => Recording),
    mails' = 0,
    crashes' = 0,
  }

  action record(p: int): bool = all {
    pc.get(p) == Recording,
    shipped' = shipped.union(Set(p)),
    pc' = pc.set(p, Looking),
    flagged' = flagged, mails' = mails, crashes' = crashes,
  }

  action look(p: int): bool = all {
    pc.get(p) == Looking,
    pc' = pc.set(p, if (shipped == PARCELS and not(flagged)) Flagging else Done),
    shipped' = shipped, flagged' = flagged, mails' = mails, crashes' = crashes,
  }

  /// The bug: there is no `not(flagged)` here.
  action win(p: int): bool = all {
    pc.get(p) == Flagging,
    flagged' = true,
    pc' = pc.set(p, Mailing),
    shipped' = shipped, mails' = mails, crashes' = crashes,
  }

  action lose(p: int): bool = all {
    pc.get(p) == Flagging,
    flagged,
    pc' = pc.set(p, Done),
    shipped' = shipped, flagged' = flagged, mails' = mails, crashes' = crashes,
  }

  action mail(p: int): bool = all {
    pc.get(p) == Mailing,
    mails' = mails + 1,
    pc' = pc.set(p, Done),
    shipped' = shipped, flagged' = flagged, crashes' = crashes,
  }

  /// The handler starts again from the top.
  action crash(p: int): bool = all {
    not(pc.get(p).in(Set(Recording, Done))),
    crashes < MAX_CRASHES,
    crashes' = crashes + 1,
    pc' = pc.set(p, Recording),
    shipped' = shipped, flagged' = flagged, mails' = mails,
  }

  action handle(p: int): bool = any { record(p), look(p), win(p), lose(p), mail(p) }

  action step = {
    nondet p = PARCELS.oneOf()
    any { handle(p), crash(p) }
  }

  val atMostOnce = mails <= 1
  val neverEarly = mails > 0 implies shipped == PARCELS

  run twoMailsTest =
    init.then(record(1)).then(record(2)).then(record(3)).then(look(1)).then(look(2))
      .then(win(1)).then(win(2)).then(mail(1)).then(mail(2)).expect(not(atMostOnce))
}
