//! What the solver is told about finite sets. Each fact is true of them, and together they are far from all that is.

use itertools::Itertools;

use crate::script::{Script, call};
use crate::{Expr, Sort, Var};

/// More facts prove more, and give the solver more ways to get lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theory {
    /// A subset is no larger, and two majorities meet.
    Majorities,
    /// Also, one more member makes the size one more.
    Counting,
    /// Also, two quorums meet outside a small set, and sets with the same members are one.
    Full,
}

impl Theory {
    pub const ALL: [Self; 3] = [Self::Majorities, Self::Counting, Self::Full];
}

/// The words for facts about the sets `a`, `b` and `c` and the tuples `y` and `z`.
struct Words {
    sort: String,
    parts: Vec<String>,
}

impl Words {
    fn names(&self, tuple: char) -> Vec<String> {
        (0..self.parts.len()).map(|at| format!("{tuple}{at}")).collect()
    }

    fn binders(&self, tuple: char) -> String {
        self.names(tuple).iter().zip(&self.parts).map(|(name, sort)| format!("({name} {sort})")).join(" ")
    }

    fn has(&self, set: &str, tuple: char) -> String {
        format!("(in{} {set} {})", self.sort, self.names(tuple).join(" "))
    }

    fn only(&self, set: &str, other: &str, tuple: char) -> String {
        format!("(and {} (not {}))", self.has(set, tuple), self.has(other, tuple))
    }

    fn some(&self, tuple: char, fact: &str) -> String {
        format!("(exists ({}) {fact})", self.binders(tuple))
    }

    fn two(&self, fact: impl Fn(char) -> String) -> String {
        let same = self.names('y').into_iter().zip(self.names('z')).map(|(y, z)| format!("(= {y} {z})"));
        let same = call("and", &same.chain(["true".to_owned()]).collect_vec());
        self.some('y', &self.some('z', &format!("(and {} {} (not {same}))", fact('y'), fact('z'))))
    }

    fn size(&self, set: &str) -> String {
        format!("(size{} {set})", self.sort)
    }

    /// The fact, for all sets whose size is spoken of.
    fn of_all(&self, sets: &[&str], fact: &str) -> String {
        let binders = sets.iter().map(|set| format!("({set} {})", self.sort)).join(" ");
        format!("(forall ({binders}) (! {fact} :pattern ({})))", sets.iter().map(|set| self.size(set)).join(" "))
    }

    fn comparisons(&self, theory: Theory) -> Vec<String> {
        let (a, b) = (self.size("a"), self.size("b"));
        let (extra, lacking) = (self.some('y', &self.only("a", "b", 'y')), self.some('y', &self.only("b", "a", 'y')));
        let member = self.some('y', &self.has("a", 'y'));
        let mut facts = vec![
            self.of_all(&["a"], &format!("(and (>= {a} 0) (= (> {a} 0) {member}))")),
            self.of_all(&["a", "b"], &format!("(=> (> {a} {b}) {extra})")),
        ];
        if theory >= Theory::Counting {
            let two_extra = self.two(|tuple| self.only("a", "b", tuple));
            facts.extend([
                self.of_all(&["a"], &format!("(= (> {a} 1) {})", self.two(|tuple| self.has("a", tuple)))),
                self.of_all(&["a", "b"], &format!("(=> (and (>= {a} {b}) {lacking}) {extra})")),
                self.of_all(&["a", "b"], &format!("(=> (> {a} (+ {b} 1)) {two_extra})")),
            ]);
        }
        facts
    }

    /// Large sets meet, unless one of them reaches outside the universe.
    fn intersections(&self, universe: &str, theory: Theory) -> Vec<String> {
        let (a, b, c, all) = (self.size("a"), self.size("b"), self.size("c"), self.size(universe));
        let outside = format!("{} {}", self.only("a", universe, 'y'), self.only("b", universe, 'y'));
        let meet = |also: &str| self.some('y', &format!("(or (and {} {also}) {outside})", self.has("a", 'y')));
        let mut facts =
            vec![self.of_all(&["a", "b"], &format!("(=> (> (+ {a} {b}) {all}) {})", meet(&self.has("b", 'y'))))];
        if theory == Theory::Full {
            let honest = meet(&self.only("b", "c", 'y'));
            facts.push(self.of_all(&["a", "b", "c"], &format!("(=> (> (+ {a} {b}) (+ {all} {c})) {honest})")));
        }
        facts
    }
}

impl Script<'_> {
    fn words(&mut self, sort: &Sort) -> Words {
        Words { sort: self.sort(sort), parts: sort.parts().iter().map(|part| self.sort(part)).collect() }
    }

    pub(crate) fn facts_of_sets(&mut self, theory: Theory) -> Vec<String> {
        let (system, mut facts, mut done) = (self.system, Vec::new(), 0);
        while let Some(sort) = self.measured.get_index(done).cloned() {
            let words = self.words(&sort);
            facts.extend(words.comparisons(theory));
            let mut universes = system.universes.iter().filter(|(set, _)| set.sort == sort).cloned().collect_vec();
            if sort.parts().iter().all(|part| matches!(part, Sort::Open(_))) {
                let everything = Expr::set_of(&Var::numbered(sort.parts(), 0), &Expr::bool(true));
                universes.push((everything.clone(), everything.count()));
            }
            for (set, size) in universes {
                let set = self.term(&set);
                facts.push(format!("(= {} {})", words.size(&set), self.term(&size)));
                facts.extend(words.intersections(&set, theory));
            }
            done += 1;
        }
        if theory == Theory::Full {
            let keys = self.symbols.iter().flat_map(|symbol| &system.symbols[symbol.0].params);
            for sort in keys.filter(|sort| matches!(sort, Sort::Set(_))).unique().collect_vec() {
                let words = self.words(sort);
                let differ = words.some('y', &format!("(distinct {} {})", words.has("a", 'y'), words.has("b", 'y')));
                facts.push(format!("(forall ((a {0}) (b {0})) (or (= a b) {differ}))", words.sort));
            }
        }
        facts
    }
}
