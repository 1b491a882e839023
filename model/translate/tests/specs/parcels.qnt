module parcels {
  type Place = Depot | Van(int) | Delivered

  pure val PARCELS = Set("books", "lamp")
  pure val VANS = 1.to(2)
  assume someVans = VANS.size() > 0

  var place: str -> Place
  var log: { trips: int, last: List[str] }

  /// Also the end of a day, so both the initial action and the step use it.
  action reset = all {
    place' = PARCELS.mapBy(_ => Depot),
    log' = { trips: 0, last: [] },
  }

  action advance(parcel) = match place.get(parcel) {
    | Depot => {
      nondet van = VANS.oneOf()
      all {
        PARCELS.forall(other => other == parcel or place.get(other) != Van(van)),
        place' = place.set(parcel, Van(van)),
        log' = log,
      }
    }
    | Van(van) => all {
      place' = place.set(parcel, Delivered),
      log' = { ...log, trips: log.trips + van, last: [parcel] },
    }
    | _ => all { false, place' = place, log' = log }
  }

  val done = PARCELS.forall(parcel => place.get(parcel) == Delivered)

  action init = reset
  action step = any {
    nondet parcel = PARCELS.oneOf()
    advance(parcel),
    all { done, reset },
  }

  val inv = log.last.length() == 0 or place.get(log.last[0]) == Delivered
  temporal live = weakFair(step, (place, log)) implies always(eventually(done))
}
