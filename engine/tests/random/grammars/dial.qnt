module dial {
  const TOP: int
  var position: int
  val isLow = position < TOP
  action start = position' = 0
  action turn(by: int): bool = position' = (position + by) % (TOP + 1)
  action stay = position' = position
}
