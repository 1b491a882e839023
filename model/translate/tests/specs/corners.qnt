// `inv` is true in Quint. Most of its parts are false, or an error, under the obvious translation.
module corners {
  type Answer = IF(int) | No | Many(Set[str])

  var Len: int
  var seen: int -> int

  pure def twice(f, x) = f(f(x))
  pure def fourTimes(f, x) = twice(f, twice(f, x))
  pure def score(answer) = match answer {
    | IF(n) => match IF(n + 1) { | IF(m) => m | No => 0 | Many(_) => 0 }
    | No => -1
    | Many(names) => names.size()
  }

  val numbers = and { -7 / 2 == -3, 7 / -2 == -3, -7 % 2 == -1, 7 % -2 == 1, 9 - (4 - 2) == 7, (-2) ^ 2 == 4 }
  val lists = and {
    [5, 6, 7][Len - Len + 1] == 6,
    [5, 6, 7].slice(1, 3) == range(6, 8),
    [5, 6].replaceAt(0, 1) == [1, 6],
    [5, 6].indices() == Set(0, 1),
    [1, 2, 3].foldl(0, (sum, n) => sum * 10 + n) == 123,
    [1, 2, 3].foldr(0, (n, sum) => sum * 10 + n) == 321,
    [1, 2, 3].select(n => n != 2).concat([4]).tail() == [3, 4],
    Set(1).allListsUpTo(1) == Set([], [1]),
  }
  val sets = and {
    1.to(60).fold(Len, (sum, n) => sum + 1.to(2).fold(0, (inner, m) => inner + m * n)) == 5490 + Len,
    Set(0, 1) != Nat,
    Set(1, 2).map(n => n.in(Set(1))) == Bool,
    Set(Set(3).getOnlyElement().in(Set(3))) == Set(true),
    tuples(Set(1), tuples(Set(2), Set(3))) == Set((1, (2, 3))),
  }
  val maps = and {
    Map(1 -> 2, 1 -> 3).get(1) == 3,
    Map("a b" -> 1).put("a b", 2).setBy("a b", n => n + 1).get("a b") == 3,
    Set((1, 2)).setToMap() == Map(1 -> 2),
    { ...{ DOMAIN: 1, WF_x: 2 }, WF_x: 3 }.WF_x == 3,
  }
  val variants = Set(IF(1), No, Many(Set("é", "a\b"))).map(score) == Set(2, -1)
  val inv = numbers and lists and sets and maps and variants and fourTimes(n => n * 2, 1) == 16

  action either(first, second) = any { first, second }
  action init = all { either(Len' = 0, Len' = 1), seen' = Map() }
  action step = all {
    Len < 4,
    not(seen.keys().contains(Len)) or seen.get(Len) > 0,
    either(Len' = Len + 1, Len' = Len + 2),
    seen' = seen.put(Len, 1),
  }
}
