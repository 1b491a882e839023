// Mutual exclusion by asking every other node for permission. A node that has given way does not get it back.
module permission {
  pure val NODES = Set(1, 2, 3)

  var asked: Set[(int, int)]
  var allowed: Set[(int, int)]
  var inside: int -> bool

  action init = all { asked' = Set(), allowed' = Set(), inside' = NODES.mapBy(_ => false) }

  action ask(a, b) = all {
    a != b,
    asked' = asked.union(Set((a, b))),
    allowed' = allowed,
    inside' = inside,
  }

  action allow(a, b) = all {
    asked.contains((a, b)),
    not(inside.get(b)),
    not(allowed.contains((b, a))),
    asked' = asked.exclude(Set((a, b))),
    allowed' = allowed.union(Set((a, b))),
    inside' = inside,
  }

  action enter(a) = all {
    NODES.exclude(Set(a)).forall(b => allowed.contains((a, b))),
    inside' = inside.set(a, true),
    asked' = asked,
    allowed' = allowed,
  }

  action leave(a) = all {
    inside.get(a),
    inside' = inside.set(a, false),
    allowed' = allowed.filter(p => p._1 != a),
    asked' = asked,
  }

  action step = {
    nondet a = NODES.oneOf()
    nondet b = NODES.oneOf()
    any { ask(a, b), allow(a, b), enter(a), leave(a) }
  }

  val mutex = NODES.filter(n => inside.get(n)).size() <= 1
}
