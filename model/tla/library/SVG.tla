---- MODULE SVG ----
LOCAL INSTANCE Integers
LOCAL INSTANCE Sequences
LOCAL INSTANCE TLC
LOCAL Files == INSTANCE IOUtils
LOCAL AsText(record) == [field \in DOMAIN record |-> ToString(record[field])]
LOCAL Replaced(text, old, new) ==
  LET pieces == __SplitString(text, old) IN __FoldLeft(LAMBDA done, piece : done \o new \o piece, Head(pieces), Tail(pieces))

SVGElem(tag, attributes, content, text) == [name |-> tag, attrs |-> attributes, children |-> content, innerText |-> text]
Line(fromX, fromY, toX, toY, more) ==
  SVGElem("line", AsText([x1 |-> fromX, y1 |-> fromY, x2 |-> toX, y2 |-> toY]) @@ more, <<>>, "")
Circle(left, top, radius, more) == SVGElem("circle", AsText([cx |-> left, cy |-> top, r |-> radius]) @@ more, <<>>, "")
LOCAL Box(left, top, across, down) == AsText([x |-> left, y |-> top, width |-> across, height |-> down])
Rect(left, top, across, down, more) == SVGElem("rect", Box(left, top, across, down) @@ more, <<>>, "")
Text(left, top, text, more) == SVGElem("text", AsText([x |-> left, y |-> top]) @@ more, <<>>, text)
Image(left, top, across, down, link, more) ==
  SVGElem("image", ("xlink:href" :> link) @@ Box(left, top, across, down) @@ more, <<>>, "")
Group(content, attributes) == SVGElem("g", attributes, content, "")
Svg(content, attributes) == SVGElem("svg", attributes, content, "")
SVGDoc(content, left, top, across, down, more) ==
  Svg(<<content>>, ("xmlns:xlink" :> "http://www.w3.org/1999/xlink")
                   @@ [xmlns |-> "http://www.w3.org/2000/svg", viewBox |-> __Format("%s %s %s %s", <<left, top, across, down>>)]
                   @@ more)

RECURSIVE SVGElemToString(_)
SVGElemToString(element) ==
  LET Attribute(text, key) == text \o " " \o Replaced(key, "_", "-") \o "='" \o element.attrs[key] \o "'"
      Child(text, key) == text \o SVGElemToString(element.children[key])
  IN "<" \o __FoldSet(Attribute, element.name, DOMAIN element.attrs) \o ">"
     \o __FoldSet(Child, Replaced(Replaced(element.innerText, "<<", "&lt;&lt;"), ">>", "&gt;&gt;"), DOMAIN element.children)
     \o "</" \o element.name \o ">"
SVGSerialize(element, prefix, frame) ==
  Files!Serialize(SVGElemToString(element), prefix \o Files!zeroPadN(frame, 3) \o ".svg", [format |-> "TXT"])

\* Fixed-point numbers with this unit stand in for reals.
LOCAL Unit == 10^12
LOCAL Pi == 3141592653590
LOCAL Series(first, power, angle) ==
  LET Add(sum, n) ==
        LET term == -((sum[2] * angle * angle) \div (Unit * Unit * (power + 2 * n - 1) * (power + 2 * n)))
        IN <<sum[1] + term, term>>
  IN __FoldSet(Add, <<first, first>>, 1..20)[1]
\* Where node n of `count` lies on a circle.
NodeOfRingNetwork(left, top, radius, n, count) ==
  LET angle == (2 * Pi * (n % count)) \div count
      Pixel(centre, ratio) == __TruncDiv(centre * 10^9 + radius * ((ratio + 500) \div 1000), 10^9)
  IN [x |-> Pixel(left, Series(Unit, 0, angle)), y |-> Pixel(top, Series(angle, 1, angle))]
NodesOfDirectedMultiGraph(nodes, edges, options) == __Raise("NodesOfDirectedMultiGraph is not supported: graphs are not laid out")
PointOnLine(start, end, parts) ==
  [axis \in {"x", "y"} |-> __TruncDiv(start[axis] * parts + end[axis] - start[axis], parts)]
====
