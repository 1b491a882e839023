// Each node votes for one value, and a value with the votes of a majority is decided.
module voting {
  const NODES: Set[str]
  const VALUES: Set[str]

  type Message = Vote({ voter: str, value: str }) | Decided(str)
  type Choice = Undecided | Chose(str)

  var voted: Set[str]
  var network: Set[Message]
  var choice: str -> Choice

  def supporters(v) = NODES.filter(n => network.contains(Vote({ voter: n, value: v })))

  action init = all { voted' = Set(), network' = Set(), choice' = NODES.mapBy(_ => Undecided) }

  action vote(n, v) = all {
    not(voted.contains(n)),
    voted' = voted.union(Set(n)),
    network' = network.union(Set(Vote({ voter: n, value: v }))),
    choice' = choice,
  }

  action announce(v) = all {
    supporters(v).size() * 2 > NODES.size(),
    network' = network.union(Set(Decided(v))),
    voted' = voted,
    choice' = choice,
  }

  action learn(n, v) = all {
    network.contains(Decided(v)),
    choice' = choice.set(n, Chose(v)),
    voted' = voted,
    network' = network,
  }

  action step = {
    nondet n = NODES.oneOf()
    nondet v = VALUES.oneOf()
    any { vote(n, v), announce(v), learn(n, v) }
  }

  val agreement = NODES.forall(a => NODES.forall(b =>
    choice.get(a) == Undecided or choice.get(b) == Undecided or choice.get(a) == choice.get(b)))
}

module majority {
  import voting(NODES = Set("n1", "n2", "n3"), VALUES = Set("v1", "v2")).*
}
