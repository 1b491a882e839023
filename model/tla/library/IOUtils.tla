---- MODULE IOUtils ----
LOCAL INSTANCE TLC
LOCAL INSTANCE Integers
LOCAL INSTANCE Sequences
LOCAL Success(output) == [exitValue |-> 0, stdout |-> output, stderr |-> ""]
LOCAL Failure(reason) == [exitValue |-> 1, stdout |-> "", stderr |-> reason]
LOCAL Filled(command, parameters) == [at \in DOMAIN command |-> __Format(command[at], parameters)]

IOSerialize(value, path, compress) == __WriteValue(path, value)
IODeserialize(path, compressed) == __ReadValue(path)
\* options.format is "TXT" or "NDJSON". The text is always UTF-8.
Serialize(value, path, options) ==
  LET modes == IF "openOptions" \in DOMAIN options THEN {options.openOptions[at] : at \in DOMAIN options.openOptions} ELSE {}
      text == CASE options.format = "TXT" -> value
                [] options.format = "NDJSON" -> __FoldLeft(LAMBDA lines, item : lines \o __ToJson(item) \o "\n", "", value)
                [] OTHER -> __Raise("Serialize knows the formats TXT and NDJSON")
      isAllowed == IF __FileExists(path) THEN "CREATE_NEW" \notin modes
                   ELSE modes = {} \/ modes \cap {"CREATE", "CREATE_NEW"} # {}
      wasWritten == isAllowed /\ IF "APPEND" \in modes THEN __AppendFile(path, text) ELSE __WriteFile(path, text)
  IN IF options.format = "NDJSON" THEN __Force(wasWritten)
     ELSE IF wasWritten THEN Success("Finish writing to the file with success!")
     ELSE Failure("the file cannot be opened with these options")
Deserialize(path, options) ==
  IF options.format # "TXT" THEN __Raise("Deserialize knows the format TXT")
  ELSE IF __FileExists(path) THEN Success(__ReadFile(path)) ELSE Failure("there is no such file")

\* These four need --allow-exec.
IOEnvExec(environment, command) == __Exec(environment, command)
IOExec(command) == __Exec(<<>>, command)
IOEnvExecTemplate(environment, command, parameters) == __Exec(environment, Filled(command, parameters))
IOExecTemplate(command, parameters) == __Exec(<<>>, Filled(command, parameters))
IOEnv == __Environment
atoi(text) == __ParseInt(text)
zeroPadN(n, width) == __FoldSet(LAMBDA text, place : "0" \o text, ToString(n), (Len(ToString(n)) + 1)..width)
====
