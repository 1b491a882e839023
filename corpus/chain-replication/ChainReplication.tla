---- MODULE ChainReplication ----
(* Writes go down a chain of replicas, and acknowledgements come back up it. A master takes a crashed replica out of
   the chain, and tells the others of each new epoch. The network is a bag: it delays and reorders. *)
EXTENDS Naturals, Sequences, FiniteSets, Bags, TLC

CONSTANTS Replicas, Values, MaxWrites, MaxCrashes, MaxInFlight

VARIABLES chains,    \* The master's chain in each epoch.
          epoch,     \* The latest that each replica has heard of.
          log, stable, crashed, net,
          confirmed, \* The longest log that a client has been told is stored.
          delivered  \* How many messages have been handled, which the view leaves out.

vars == <<chains, epoch, log, stable, crashed, net, confirmed, delivered>>
View == <<chains, epoch, log, stable, crashed, net, confirmed>>
Symmetry == Permutations(Replicas) \cup Permutations(Values)

Members(chain) == {chain[i] : i \in DOMAIN chain}
ChainOf(r) == chains[epoch[r]]
Position(r) == CHOOSE i \in DOMAIN ChainOf(r) : ChainOf(r)[i] = r
Serves(r) == r \notin crashed /\ r \in Members(ChainOf(r))
IsTail(r) == Position(r) = Len(ChainOf(r))
IsPrefix(short, long) == Len(short) <= Len(long) /\ \A i \in DOMAIN short : short[i] = long[i]

One(message) == SetToBag({message})
Send(message) ==
    /\ ~BagIn(message, net)
    /\ BagCardinality(net) < MaxInFlight
    /\ net' = net (+) One(message)
Consume(message) == net' = net (-) One(message) /\ delivered' = delivered + 1

Init ==
    /\ \E chain \in [1..Cardinality(Replicas) -> Replicas] : Members(chain) = Replicas /\ chains = <<chain>>
    /\ epoch = [r \in Replicas |-> 1]
    /\ log = [r \in Replicas |-> <<>>]
    /\ stable = [r \in Replicas |-> 0]
    /\ crashed = {} /\ net = EmptyBag /\ confirmed = <<>> /\ delivered = 0

Write(r, value) ==
    /\ Serves(r) /\ Position(r) = 1 /\ Len(log[r]) < MaxWrites
    /\ log' = [log EXCEPT ![r] = Append(@, [value |-> value, epoch |-> epoch[r]])]
    /\ UNCHANGED <<chains, epoch, stable, crashed, net, confirmed, delivered>>

Forward(r) ==
    /\ Serves(r) /\ ~IsTail(r)
    /\ \E index \in (stable[r] + 1)..Len(log[r]) :
           Send([kind |-> "entry", to |-> ChainOf(r)[Position(r) + 1], epoch |-> epoch[r], index |-> index,
                 entry |-> log[r][index]])
    /\ UNCHANGED <<chains, epoch, log, stable, crashed, confirmed, delivered>>

Commit(r) ==
    /\ Serves(r) /\ IsTail(r) /\ stable[r] < Len(log[r])
    /\ stable' = [stable EXCEPT ![r] = Len(log[r])]
    /\ confirmed' = IF Len(log[r]) > Len(confirmed) THEN log[r] ELSE confirmed
    /\ UNCHANGED <<chains, epoch, log, crashed, net, delivered>>

Acknowledge(r) ==
    /\ Serves(r) /\ Position(r) > 1 /\ stable[r] > 0
    /\ Send([kind |-> "ack", to |-> ChainOf(r)[Position(r) - 1], epoch |-> epoch[r], index |-> stable[r]])
    /\ UNCHANGED <<chains, epoch, log, stable, crashed, confirmed, delivered>>

IsCurrent(message) == Serves(message.to) /\ message.epoch = epoch[message.to]

Store(message) ==
    /\ message.kind = "entry" /\ IsCurrent(message) /\ message.index = Len(log[message.to]) + 1
    /\ log' = [log EXCEPT ![message.to] = Append(@, message.entry)]
    /\ Consume(message)
    /\ UNCHANGED <<chains, epoch, stable, crashed, confirmed>>

Stabilise(message) ==
    /\ message.kind = "ack" /\ IsCurrent(message) /\ message.index > stable[message.to]
    /\ stable' = [stable EXCEPT ![message.to] = message.index]
    /\ Consume(message)
    /\ UNCHANGED <<chains, epoch, log, crashed, confirmed>>

Lose(message) == Consume(message) /\ UNCHANGED <<chains, epoch, log, stable, crashed, confirmed>>

Crash(r) ==
    /\ r \notin crashed /\ Cardinality(crashed) < MaxCrashes
    /\ crashed' = crashed \cup {r}
    /\ UNCHANGED <<chains, epoch, log, stable, net, confirmed, delivered>>

Remove(r) ==
    /\ r \in crashed \cap Members(chains[Len(chains)])
    /\ chains' = Append(chains, SelectSeq(chains[Len(chains)], LAMBDA other : other # r))
    /\ UNCHANGED <<epoch, log, stable, crashed, net, confirmed, delivered>>

Learn(r) ==
    /\ r \notin crashed /\ epoch[r] < Len(chains)
    /\ epoch' = [epoch EXCEPT ![r] = @ + 1]
    /\ UNCHANGED <<chains, log, stable, crashed, net, confirmed, delivered>>

Next ==
    \/ \E r \in Replicas : Forward(r) \/ Commit(r) \/ Acknowledge(r) \/ Crash(r) \/ Remove(r) \/ Learn(r)
    \/ \E r \in Replicas, value \in Values : Write(r, value)
    \/ \E message \in BagToSet(net) : Store(message) \/ Stabilise(message) \/ Lose(message)

Spec == Init /\ [][Next]_vars

Durable == \A r \in Replicas \ crashed : IsPrefix(confirmed, log[r])
Ordered ==
    LET chain == SelectSeq(chains[Len(chains)], LAMBDA r : r \notin crashed)
    IN \A i \in 2..Len(chain) : IsPrefix(log[chain[i]], log[chain[i - 1]])
StableIsConfirmed == \A r \in Replicas : stable[r] <= Len(confirmed)
====
