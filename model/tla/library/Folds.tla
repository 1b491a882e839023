---- MODULE Folds ----
\* op(f(x1), op(f(x2), .. base)), where `choose` picks x1 first.
MapThenFoldSet(op(_, _), base, f(_), choose(_), S) ==
  LET Take(progress, ignored) ==
        LET next == choose(progress[2]) IN <<__Append(progress[1], next), progress[2] \ {next}>>
  IN __FoldRight(LAMBDA x, result : op(f(x), result), __FoldSet(Take, <<<<>>, S>>, S)[1], base)
====
