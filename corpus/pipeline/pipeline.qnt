// Stages with a buffer each, which share out a fixed number of credits.
module pipeline {
  const STAGES: int
  pure val ROOM = 3
  pure val CREDITS = STAGES

  type Stage = { waiting: int, busy: bool }
  var stages: int -> Stage
  var credits: int

  action init = all { stages' = 1.to(STAGES).mapBy(_ => { waiting: 0, busy: false }), credits' = CREDITS }

  action admit = all {
    credits > 0 and stages.get(1).waiting < ROOM,
    stages' = stages.setBy(1, s => { ...s, waiting: s.waiting + 1 }),
    credits' = credits - 1,
  }

  action start(at: int): bool = all {
    stages.get(at).waiting > 0 and not(stages.get(at).busy),
    stages' = stages.setBy(at, s => { waiting: s.waiting - 1, busy: true }),
    credits' = credits,
  }

  action finish(at: int): bool = {
    val idle = stages.setBy(at, s => { ...s, busy: false })
    all {
      stages.get(at).busy,
      if (at == STAGES) all { stages' = idle, credits' = credits + 1 }
      else all {
        stages.get(at + 1).waiting < ROOM,
        stages' = idle.setBy(at + 1, s => { ...s, waiting: s.waiting + 1 }),
        credits' = credits,
      },
    }
  }

  action step = any { admit, nondet at = 1.to(STAGES).oneOf()  any { start(at), finish(at) } }

  val conserved =
    1.to(STAGES).fold(credits, (sum, at) => sum + stages.get(at).waiting + (if (stages.get(at).busy) 1 else 0)) == CREDITS
}

module long {
  import pipeline(STAGES = 30).*
}
