module bank {
  pure val PEOPLE = Set("ann", "bo")
  var balance: str -> int
  var payments: int

  action init = all { balance' = PEOPLE.mapBy(_ => 2), payments' = 0 }
  action pay(who, amount) = all {
    payments < 3,
    balance.get(who) > 0,
    balance' = balance.setBy(who, had => had - amount),
    payments' = payments + 1,
  }
  action step = {
    nondet who = PEOPLE.oneOf()
    nondet amount = 1.to(2).oneOf()
    pay(who, amount)
  }

  val solvent = PEOPLE.forall(who => balance.get(who) >= 0)
  val bounded = payments <= 3
  val broke = balance.get("ann") == 0

  run payTest = init.then(pay("ann", 1)).expect(solvent)
  run overdraw = init.then(pay("bo", 1)).then(pay("bo", 2)).expect(solvent)
}
