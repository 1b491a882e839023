---- MODULE Graphs ----
\* A graph is a record of `node`, a set, and `edge`, a set of pairs.
EXTENDS Naturals, Sequences, FiniteSets, SequencesExt, Relation
Successors(G, n) == {to \in G.node : <<n, to>> \in G.edge}
Predecessors(G, n) == {from \in G.node : <<from, n>> \in G.edge}
AllSuccessors(G, S) == UNION {Successors(G, member) : member \in S}
AllPredecessors(G, S) == UNION {Predecessors(G, member) : member \in S}
RECURSIVE Spread(_, _, _)
LOCAL Spread(G, seen, frontier) ==
  IF frontier = {} THEN seen
  ELSE LET all == seen \cup frontier IN Spread(G, all, AllSuccessors(G, frontier) \ all)
LOCAL Reachable(G, n) == Spread(G, {}, {n} \cap G.node)

IsDirectedGraph(G) == DOMAIN G = {"node", "edge"} /\ G.edge \subseteq G.node \X G.node
DirectedSubgraph(G) == UNION {[node : {S}, edge : SUBSET (G.edge \cap (S \X S))] : S \in SUBSET G.node}
Transpose(G) == [node |-> G.node, edge |-> {<<to, from>> : <<from, to>> \in G.edge}]
IsUndirectedGraph(G) == IsDirectedGraph(G) /\ Transpose(G).edge = G.edge
UndirectedSubgraph(G) == {part \in DirectedSubgraph(G) : Transpose(part).edge = part.edge}
Path(G) == {walk \in Seq(G.node) : Len(walk) > 0 /\ \A at \in 2..Len(walk) : <<walk[at - 1], walk[at]>> \in G.edge}
RECURSIVE Extended(_, _)
LOCAL Extended(G, walks) ==
  IF walks = {} THEN {}
  ELSE walks \cup Extended(G, UNION {{Append(walk, n) : n \in Successors(G, walk[Len(walk)]) \ {walk[at] : at \in DOMAIN walk}}
                                     : walk \in walks})
SimplePath(G) == Extended(G, {<<n>> : n \in G.node})
AreConnectedIn(from, to, G) == to \in Reachable(G, from)
IsStronglyConnected(G) == \A n \in G.node : Reachable(G, n) = G.node
ConnectionsIn(G) ==
  LET reachable == __Force([n \in G.node |-> Reachable(G, n)]) IN [from, to \in G.node |-> to \in reachable[from]]
Descendants(G, n) == Spread(G, {}, Successors(G, n))
Ancestors(G, n) == Descendants(Transpose(G), n)
InDegree(G, n) == Cardinality(Predecessors(G, n))
OutDegree(G, n) == Cardinality(Successors(G, n))
Roots(G) == {n \in G.node : InDegree(G, n) = 0}
Leaves(G) == {n \in G.node : OutDegree(G, n) = 0}
\* Edges point towards the root.
IsTreeWithRoot(G, root) ==
  /\ IsDirectedGraph(G)
  /\ Reachable(Transpose(G), root) = G.node /\ root \in G.node
  /\ \A n \in G.node : OutDegree(G, n) = IF n = root THEN 0 ELSE 1
GraphUnion(G, H) == [node |-> G.node \cup H.node, edge |-> G.edge \cup H.edge]
IsBipartiteWithPartitions(G, left, right) ==
  left \cap right = {} /\ G.node \subseteq left \cup right /\ G.edge \subseteq (left \X right) \cup (right \X left)
HasCycle(G) == \E n \in G.node : n \in Descendants(G, n)
IsDag(G) == IsDirectedGraph(G) /\ ~HasCycle(G)
EmptyGraph == [node |-> {}, edge |-> {}]
Graphs(nodes) == [node : {nodes}, edge : SUBSET (nodes \X nodes)]
====
