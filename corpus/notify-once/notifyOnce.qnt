/// A shop mails its customer when the last parcel of an order has shipped.
///
/// Each parcel has a handler, which records the shipment and then looks at the order. Several handlers may see it
/// complete, and any of them may crash and be run again. The customer must not get two mails.
module notifyOnce {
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

  /// A compare-and-set: only the handler that changes the column may mail.
  action win(p: int): bool = all {
    pc.get(p) == Flagging,
    not(flagged),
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

  /// Handlers keep running. Nothing says that a crash must happen.
  temporal fairness = PARCELS.forall(p => weakFair(handle(p), pc))
  temporal mailedUnlessCrashed = fairness implies eventually(mails == 1 or crashes > 0)
  /// Does not hold: a crash between `win` and `mail` loses the mail.
  temporal eventuallyMailed = fairness implies eventually(mails == 1)

  run allShipped = init.then(record(1)).then(record(2)).then(record(3))

  run secondHandlerLosesTest =
    allShipped.then(look(1)).then(look(2)).then(win(1)).then(lose(2)).then(mail(1)).expect(mails == 1)

  run crashLosesTheMailTest =
    allShipped.then(look(1)).then(win(1)).then(crash(1)).then(record(1)).then(look(1))
      .expect(pc.get(1) == Done and mails == 0)
}
