//! Random well-formed TLA+ models, with every kind of variable that is stored or cached in its own way.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// In a rule, `<name>` is another rule, and `$name` brings a bound name into scope for the rest of it.
#[rustfmt::skip]
const RULES: &[(&str, &[&str])] = &[
    ("int", &["0", "1", "2", "n", "n", "r.a", "Len(q)", "Cardinality(s)", "Load", "+((<int> + <int>) % 3)", "+f[<process>]",
        "+(IF <bool> THEN <int> ELSE <int>)", "+(Cardinality({$m \\in msgs : <about>}) % 3)", "+(Sum(<set>) % 3)",
        "+(IF q = <<>> THEN <int> ELSE Head(q))", "+(LET $k == <int> IN (k + <int>) % 3)", "+Steps[<int> % 3]",
        "+(CHOOSE $k \\in 0..2 : k = 2 \\/ <bool>)", "+Get(g, <int>)",
        "+(Total(Weights, <set>) % 3)", "Summary.load", "?k k", "?m m.v", "?p f[p]"]),
    ("bool", &["b", "~b", "n < 2", "s = {}", "Quiet", "+<int> = <int>", "+<int> <= <int>", "+<int> # <int>", "+<int> \\in <set>",
        "+(<bool> /\\ <bool>)", "+(<bool> \\/ <bool>)", "+(<bool> => <bool>)", "+(\\E $m \\in msgs : <about>)",
        "+(\\A $m \\in msgs : <about> => <bool>)", "+(\\A $p \\in P : <bool>)", "+(\\E $k \\in <set> : <bool>)",
        "+<message> \\in msgs", "+<set> \\subseteq <set>", "+<int> \\in DOMAIN g", "?p owner = p", "+f \\in [P -> <set>]"]),
    ("about", &["m.kind = \"ask\"", "(m.kind = \"tell\" /\\ <bool>)", "(m.v = <int> /\\ <bool>)", "(m.by = <process> \\/ m.v = 0)"]),
    ("set", &["s", "r.seen", "{0, 1}", "0..n", "DOMAIN g", "+(<set> \\cup {<int>})", "+(<set> \\ {<int>})", "+(<set> \\cap <set>)",
        "+{$k \\in 0..2 : <bool>}", "{e.v : e \\in msgs}"]),
    ("process", &["owner", "?p p", "?p p", "?m m.by"]),
    ("message", &["[kind |-> \"ask\", by |-> <process>, v |-> <int>]", "[kind |-> \"tell\", by |-> <process>, v |-> 0]", "?m m"]),
    ("n", &["n' = <int>", "n' = (n + 1) % 3", "n' \\in <set>"]),
    ("b", &["b' = (<bool>)", "b' \\in BOOLEAN"]),
    ("f", &["f' = [f EXCEPT ![<process>] = (@ + 1) % 3]", "f' = [f EXCEPT ![<process>] = <int>, ![<process>] = (@ + <int>) % 3]",
        "f' = [$p \\in P |-> <int>]", "f' = [$p \\in P |-> IF p = owner THEN <int> ELSE f[p]]",
        "f' = [$p \\in P |-> IF <bool> THEN f[p] ELSE f[<process>]]"]),
    ("r", &["r' = [r EXCEPT !.a = <int>]", "r' = [r EXCEPT !.seen = @ \\cup {<int>}]", "r' = [a |-> <int>, seen |-> <set>]"]),
    ("s", &["s' = s \\cup {<int>}", "s' = s \\ <set>", "s' = <set>", "s' = (s \\ {<int>}) \\cup {<int>}"]),
    ("msgs", &["msgs' = msgs \\cup {<message>}", "msgs' = (msgs \\ {<message>}) \\cup {<message>}", "msgs' = {$m \\in msgs : <about>}"]),
    ("q", &["q' = (IF Len(q) < 2 THEN Append(q, <int>) ELSE Tail(q))", "q' = << <int> >>"]),
    ("g", &["g' = (<int> :> <int>) @@ g", "g' = [$k \\in <set> |-> <int>]", "g' = [g EXCEPT ![<int>] = 0]"]),
    ("owner", &["owner' = <process>", "owner' \\in P"]),
    ("invariant", &["Typed", "Typed", "(<bool> \\/ <bool> \\/ <bool> \\/ <bool>)", "(\\A $p \\in P : <bool> \\/ <bool> \\/ <bool>)",
        "(<bool> \\/ <bool> \\/ <bool> \\/ q[1] >= 0)", "(<bool> \\/ <bool> \\/ ENABLED A0)"]),
    ("property", &["[][n' = n \\/ <bool> \\/ (<bool>)']_vars", "[][Load' = Load \\/ f' # f]_vars", "[][s \\subseteq s' \\/ <bool> \\/ <bool>]_s",
        "[][Summary'.load >= Summary.load \\/ Quiet' # Quiet \\/ <bool> \\/ (<bool>)']_Summary",
        "[][Weights' = [Weights EXCEPT ![<int>] = Load'] \\/ Summary' # Summary \\/ <bool>]_Weights",
        "[][A0 \\/ A1 \\/ A2 \\/ A3]_vars", "[][A0 \\/ A1 \\/ A2]_<<msgs, f>>", "[]<>(<bool> \\/ <bool>)", "(<bool>) ~> (<bool> \\/ <bool>)"]),
];

const VARIABLES: [&str; 9] = ["n", "b", "f", "r", "s", "msgs", "q", "g", "owner"];

const PRELUDE: &str = r#"CONSTANT P
VARIABLES n, b, f, r, s, msgs, q, g, owner
vars == <<n, b, f, r, s, msgs, q, g, owner>>
RECURSIVE Sum(_)
Sum(S) == IF S = {} THEN 0 ELSE LET e == CHOOSE e \in S : TRUE IN e + Sum(S \ {e})
Get(table, key) == IF key \in DOMAIN table THEN table[key] ELSE 0
Load == Cardinality({e \in P : f[e] > 0}) % 3
Quiet == \A e \in msgs : e.kind = "tell"
Summary == [load |-> Load, told |-> {e.v : e \in {d \in msgs : d.kind = "tell"}}]
Weights == [e \in 0..3 |-> IF e \in s THEN Load ELSE IF \E d \in msgs : d.v = e THEN n ELSE r.a]
RECURSIVE Total(_, _)
Total(h, S) == IF S = {} THEN 0 ELSE LET e == CHOOSE e \in S : TRUE IN h[e] + Total(h, S \ {e})
Steps[e \in 0..2] == IF e = 0 THEN n ELSE (Steps[e - 1] + r.a) % 3
Typed == /\ f \in [P -> 0..3] /\ r \in [a : 0..3, seen : SUBSET (0..3)] /\ s \subseteq 0..2
         /\ msgs \in SUBSET [kind : {"ask", "tell"}, by : P, v : 0..3]
Same == Permutations(P)
Init == /\ n = 0 /\ b \in BOOLEAN /\ f = [e \in P |-> 0] /\ r = [a |-> 1, seen |-> {}] /\ s = {}
        /\ msgs = {} /\ q = <<>> /\ g = (0 :> 1) /\ owner \in P
"#;

struct Generator {
    rng: SmallRng,
    /// Each letter that is bound, with its unique name.
    scope: Vec<(char, String)>,
    names: usize,
}

impl Generator {
    /// A `+` marks an alternative that needs depth, and `?x` one that needs `x` in scope.
    fn rule(&mut self, name: &str, depth: u32) -> String {
        let alternatives = RULES.iter().find(|(own, _)| *own == name).map_or(&[][..], |(_, alternatives)| alternatives);
        let usable = |text: &&'static str| match text.as_bytes() {
            [b'+', ..] => (depth > 0).then(|| &text[1..]),
            [b'?', letter, ..] => self.scope.iter().any(|(own, _)| *own as u8 == *letter).then(|| &text[3..]),
            _ => Some(*text),
        };
        let usable: Vec<&str> = alternatives.iter().filter_map(usable).collect();
        let chosen = usable.choose(&mut self.rng).copied().unwrap_or_default();
        self.expand(chosen, depth.saturating_sub(1))
    }

    fn expand(&mut self, template: &str, depth: u32) -> String {
        let (mark, mut text, mut rest) = (self.scope.len(), String::new(), template);
        // A bound name is in scope after the set or the value that it is given.
        let mut pending = None;
        while let Some(first) = rest.chars().next() {
            let word = rest.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
            let rule = RULES.iter().map(|(name, _)| *name).find(|name| rest.starts_with(&format!("<{name}>")));
            if [" : ", " |-> ", " IN "].iter().any(|separator| rest.starts_with(separator)) {
                self.scope.extend(pending.take());
            }
            let length = if let Some(rule) = rule {
                text += &self.rule(rule, depth);
                rule.len() + 2
            } else if let ('$', Some(letter)) = (first, rest.chars().nth(1)) {
                self.names += 1;
                text += &pending.insert((letter, format!("{letter}{}", self.names))).1;
                2
            } else if let Some((_, name)) = self.scope.iter().rfind(|(letter, _)| word.len() == 1 && *letter == first) {
                text += name;
                1
            } else {
                text += &rest[..word.len().max(1)];
                word.len().max(1)
            };
            rest = &rest[length..];
        }
        self.scope.truncate(mark);
        text
    }

    fn updates(&mut self, variables: &[&str]) -> String {
        let (changed, kept): (Vec<&str>, Vec<&str>) = variables.iter().partition(|_| self.rng.random_bool(0.25));
        let mut parts: Vec<String> = changed.iter().map(|variable| format!("<{variable}>")).collect();
        parts.insert(self.rng.random_range(0..=parts.len()), format!("UNCHANGED << {} >>", kept.join(", ")));
        parts.join(" /\\ ")
    }

    /// The template of an action that gives these variables their values.
    fn action(&mut self, variables: &[&str], depth: u32) -> String {
        if depth == 0 {
            return self.updates(variables);
        }
        let shape = self.rng.random_range(0..8);
        let (early, late) = variables.split_at(if shape == 0 { variables.len() / 2 } else { variables.len() });
        let first = self.action(early, depth - 1);
        match shape {
            0 => format!("({first}) /\\ ({})", self.updates(late)),
            1 => format!("(<bool> \\/ <bool>) /\\ ({first})"),
            2 => format!("({first}) \\/ ({})", self.action(variables, depth - 1)),
            3 => format!("IF <bool> THEN ({first}) ELSE ({})", self.action(variables, depth - 1)),
            4 => self.bound("\\E $p \\in P : ", &first),
            5 => self.bound("\\E $m \\in msgs : <about> /\\ ", &first),
            6 => self.bound("\\E $k \\in <set> : ", &first),
            _ if variables.len() == VARIABLES.len() && self.scope.is_empty() => {
                format!("({first}) /\\ (<bool> \\/ (<bool>)')")
            }
            _ => first,
        }
    }

    /// Expanded at once, so that the name goes out of scope with its quantifier.
    fn bound(&mut self, quantifier: &str, body: &str) -> String {
        self.expand(&format!("{quantifier}({body})"), 3)
    }
}

/// The body of a module, and its configuration.
pub fn model(seed: u64) -> (String, String) {
    let mut generator = Generator { rng: SmallRng::seed_from_u64(seed), scope: Vec::new(), names: 0 };
    let mut body = PRELUDE.to_owned();
    for number in 0..4 {
        let action = generator.action(&VARIABLES, 3);
        body += &format!("A{number} == {}\n", generator.expand(&action, 3));
    }
    let rest = "Next == A0 \\/ A1 \\/ A2 \\/ A3
Spec == Init /\\ [][Next]_vars /\\ WF_vars(A0) /\\ SF_vars(A1) /\\ WF_<<n, s>>(Next)
Small == Cardinality(msgs) + Cardinality(s) + Cardinality(r.seen) + Cardinality(DOMAIN g) <= 3
Inv == <invariant>
Prop == <property>
Calm == n' = n \\/ <bool>
Shown == <<n, b, f, s, msgs, owner>>";
    body += &generator.expand(rest, 3);
    let mut config = "CONSTANT P = {p, pp} SPECIFICATION Spec CONSTRAINT Small".to_owned();
    let options = [
        (0.7, "INVARIANT Inv"),
        (0.5, "PROPERTY Prop"),
        (0.8, "CHECK_DEADLOCK FALSE"),
        (0.2, "ACTION_CONSTRAINT Calm"),
    ];
    for (chance, option) in options.into_iter().chain([(0.3, "SYMMETRY Same"), (0.1, "VIEW Shown")]) {
        if generator.rng.random_bool(chance) {
            config += &format!("\n{option}");
        }
    }
    (body, config)
}
