---- MODULE GraphViz ----
LOCAL INSTANCE Sequences
\* The graph in the dot language.
DotDiGraph(G, NodeLabel(_), EdgeLabel(_)) ==
  LET Node(text, n) == text \o __Format("%s[label=%s];", <<__Fingerprint(n), __ToString(NodeLabel(n))>>)
      Edge(text, e) == text \o __Format("%s->%s[label=%s];", <<__Fingerprint(e[1]), __Fingerprint(e[2]), __ToString(EdgeLabel(e))>>)
  IN __FoldSet(Edge, __FoldSet(Node, "digraph MyGraph {", G.node), G.edge) \o "}"
====
