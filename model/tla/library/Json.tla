---- MODULE Json ----
LOCAL INSTANCE Sequences
LOCAL INSTANCE FiniteSets
LOCAL INSTANCE TLC
LOCAL IsSequence(f) == \A key \in DOMAIN f : __KindOf(key) = "integer" /\ key \in __Interval(1, Cardinality(DOMAIN f))
LOCAL KeyText(key) == IF __KindOf(key) = "string" THEN key ELSE ToString(key)

ToJson(value) == __ToJson(value)
ToJsonArray(value) ==
  IF __KindOf(value) = "set" \/ IsSequence(value) THEN __ToJson(value)
  ELSE __Raise("ToJsonArray needs a sequence or a set")
ToJsonObject(value) ==
  IF DOMAIN value = {} THEN "{}"
  ELSE __ToJson(__FoldSet(LAMBDA object, key : object @@ (KeyText(key) :> value[key]), <<>>, DOMAIN value))
JsonSerialize(path, value) == __WriteFile(path, __ToJson(value))
JsonDeserialize(path) == __FromJson(__ReadFile(path))
\* One JSON value a line.
ndJsonSerialize(path, values) ==
  __WriteFile(path, __FoldLeft(LAMBDA text, value : text \o __ToJson(value) \o "\n", "", values))
ndJsonDeserialize(path) == __FromJsonLines(__ReadFile(path))
====
