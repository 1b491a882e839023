---- MODULE RealTime ----
EXTENDS Reals
VARIABLE now

\* An A step happens only once A has been enabled for `earliest`, and before it has been for longer than `latest`.
RTBound(A, v, earliest, latest) ==
  \EE waited :
    /\ waited = 0
    /\ [](waited <= latest)
    /\ [][A => earliest <= waited]_v
    /\ [][waited' = IF (ENABLED <<A>>_v)' /\ ~<<A>>_v THEN waited + now' - now ELSE 0]_<<now, v, waited>>

\* Time moves forward without bound, in steps that leave v alone.
RTnow(v) ==
  LET Tick == now' \in {later \in Real : now < later} /\ v' = v
  IN now \in Real /\ [][Tick]_now /\ \A deadline \in Real : WF_now(Tick /\ deadline < now')
====
