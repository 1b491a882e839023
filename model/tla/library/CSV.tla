---- MODULE CSV ----
LOCAL INSTANCE TLC
LOCAL INSTANCE Integers
LOCAL WriteLine(path, line) == __AppendFile(path, __Concat(line, "\n"))
LOCAL Joined(cells, separator) ==
  __FoldLeft(LAMBDA line, cell : __Concat(__Concat(line, separator), cell), __Head(cells), __Tail(cells))
LOCAL WithoutReturn(line) == __SplitString(line, "\r")[1]
LOCAL Lines(path) ==
  LET pieces == IF __FileExists(path) THEN __SplitString(__ReadFile(path), "\n") ELSE <<"">>
  IN IF pieces[__Len(pieces)] = "" THEN __SubSeq(pieces, 1, __Len(pieces) - 1) ELSE pieces

CSVWrite(template, values, path) == WriteLine(path, __Format(template, [at \in DOMAIN values |-> ToString(values[at])]))
CSVWriteRecord(record, separator, withHeader, path) ==
  LET fields == __SetToSeq(DOMAIN record)
  IN __Force(/\ withHeader => WriteLine(path, Joined(fields, separator))
             /\ WriteLine(path, Joined([at \in DOMAIN fields |-> ToString(record[fields[at]])], separator)))
CSVRead(columns, separator, path) ==
  LET Row(cells) == __FoldSet(LAMBDA row, at : row @@ (columns[at] :> cells[at]), <<>>, DOMAIN columns)
  IN __FoldLeft(LAMBDA rows, line : __Append(rows, Row(__SplitString(WithoutReturn(line), separator))), <<>>, Lines(path))
CSVRecords(path) == __Len(Lines(path))
====
