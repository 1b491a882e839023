---- MODULE UndirectedGraphs ----
\* A graph is a record of `node`, a set, and `edge`, a set of sets of one or two nodes.
LOCAL INSTANCE Naturals
LOCAL INSTANCE Sequences
LOCAL Neighbours(G, n) == {other \in G.node : {n, other} \in G.edge}
LOCAL Pairs(nodes) == {{a, b} : a, b \in nodes}
RECURSIVE Spread(_, _, _), Extended(_, _)
LOCAL Spread(G, seen, frontier) ==
  IF frontier = {} THEN seen
  ELSE LET all == seen \cup frontier IN Spread(G, all, (UNION {Neighbours(G, n) : n \in frontier}) \ all)
LOCAL Extended(G, walks) ==
  IF walks = {} THEN {}
  ELSE walks \cup Extended(G, UNION {{Append(walk, n) : n \in Neighbours(G, walk[Len(walk)]) \ {walk[at] : at \in DOMAIN walk}}
                                     : walk \in walks})

IsUndirectedGraph(G) == DOMAIN G = {"node", "edge"} /\ G.edge \subseteq Pairs(G.node)
IsLoopFreeUndirectedGraph(G) == IsUndirectedGraph(G) /\ \A link \in G.edge : __Cardinality(link) = 2
UndirectedSubgraph(G) == UNION {[node : {S}, edge : SUBSET (G.edge \cap Pairs(S))] : S \in SUBSET G.node}
Path(G) == {walk \in Seq(G.node) : Len(walk) > 0 /\ \A at \in 2..Len(walk) : {walk[at - 1], walk[at]} \in G.edge}
SimplePath(G) == Extended(G, {<<n>> : n \in G.node})
AreConnectedIn(from, to, G) == to \in Spread(G, {}, {from} \cap G.node)
ConnectedComponents(G) == {Spread(G, {}, {n}) : n \in G.node}
IsStronglyConnected(G) == __Cardinality(ConnectedComponents(G)) = 1
UndirectedGraphs(nodes) == [node : {nodes}, edge : SUBSET Pairs(nodes)]
====
