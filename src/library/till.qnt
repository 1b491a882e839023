module till {
  var cash: int
  action init = cash' = 0
  action pay(coin) = all { cash < 20, cash' = cash + coin }
  action empty = all { cash > 0, cash' = 0 }
  action step = {
    nondet coin = Set(2, 5).oneOf()
    any { pay(coin), empty }
  }
}
