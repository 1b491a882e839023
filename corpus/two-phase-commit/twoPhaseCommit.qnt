/// A transaction spans several shards.
///
/// Each shard votes, and a vote for yes is a promise to wait. The coordinator commits once it has counted every vote,
/// and may abort at any time before that. Messages can be delayed, reordered and repeated, so the network is the set
/// of all that were sent.
module twoPhaseCommit {
  pure val SHARDS = Set("a", "b", "c")

  type Shard = Working | Promised | Committed | RolledBack
  type Decision = Undecided | Commit | Abort

  var shards: str -> Shard
  /// The yes votes that were sent.
  var votes: Set[str]
  /// Those that reached the coordinator.
  var counted: Set[str]
  /// What the coordinator has broadcast.
  var decision: Decision

  action init = all {
    shards' = SHARDS.mapBy(_ => Working),
    votes' = Set(),
    counted' = Set(),
    decision' = Undecided,
  }

  action voteYes(s: str): bool = all {
    shards.get(s) == Working,
    shards' = shards.set(s, Promised),
    votes' = votes.union(Set(s)),
    counted' = counted, decision' = decision,
  }

  /// A shard may give up alone, but only before it has promised anything.
  action giveUp(s: str): bool = all {
    shards.get(s) == Working,
    shards' = shards.set(s, RolledBack),
    votes' = votes, counted' = counted, decision' = decision,
  }

  action count(s: str): bool = all {
    decision == Undecided,
    votes.exclude(counted).contains(s),
    counted' = counted.union(Set(s)),
    shards' = shards, votes' = votes, decision' = decision,
  }

  action decide(outcome: Decision): bool = all {
    decision == Undecided,
    decision' = outcome,
    shards' = shards, votes' = votes, counted' = counted,
  }

  action decideCommit = all { counted == SHARDS, decide(Commit) }
  /// The coordinator's time-out.
  action decideAbort = decide(Abort)

  def finished(s: str): bool = shards.get(s).in(Set(Committed, RolledBack))

  action obey(s: str): bool = all {
    decision != Undecided,
    not(finished(s)),
    shards' = shards.set(s, if (decision == Commit) Committed else RolledBack),
    votes' = votes, counted' = counted, decision' = decision,
  }

  action step = any {
    nondet s = SHARDS.oneOf()
    any { voteYes(s), giveUp(s), count(s), obey(s) },
    decideCommit,
    decideAbort,
  }

  val agreement = not(SHARDS.exists(s => shards.get(s) == Committed) and SHARDS.exists(s => shards.get(s) == RolledBack))

  /// Every message is delivered in the end, and the coordinator does not wait for ever.
  temporal fairness = weakFair(decideAbort, decision) and SHARDS.forall(s => weakFair(obey(s), shards))
  temporal everyShardFinishes = fairness implies eventually(SHARDS.forall(finished))

  run unanimousVoteCommitsTest =
    init.then(voteYes("a")).then(voteYes("b")).then(voteYes("c")).then(count("a")).then(count("b")).then(count("c"))
      .then(decideCommit).then(obey("a")).expect(shards.get("a") == Committed)

  run missingVoteBlocksCommitTest =
    init.then(voteYes("a")).then(voteYes("b")).then(count("a")).then(count("b")).then(decideCommit.fail())
}
