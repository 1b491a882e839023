//! The algebra of functions and sequences.

use primed_logic::{Expr, Op, Sort, Var};
use primed_model::MissingKey;
use primed_value::Data;

use crate::lifter::{Cause, Lifter};
use crate::pattern::Pattern;
use crate::value::{Entry, Kind, Label, Map, Part, Set, Val};

const OUTSIDE: &str = "the key is outside the domain";

/// A key, which is known exactly if it is written out.
pub enum Key {
    Field(String),
    Value(Val),
}

impl Lifter<'_> {
    pub fn tabulate(&mut self, keys: &Set, mut at: impl FnMut(&mut Self, &Val) -> Val) -> Map {
        let entries = self.distinct_parts(keys).into_iter().map(|(pattern, Part { vars, guard, element, .. })| {
            let value = self.under(&vars, &guard, |e| at(e, &element));
            Entry { pattern, vars, guard, value }
        });
        Map { entries: entries.collect(), length: None, is_finite: keys.is_finite() }
    }

    /// The first of two pairs with one key wins.
    pub fn map_of(&mut self, pairs: &[(Val, Val)]) -> Map {
        self.tabulate(&Set::listing(pairs.iter().map(|(key, _)| key.clone())), |e, key| {
            let options = pairs.iter().map(|(own, value)| (e.equal(key, own), value.clone())).collect();
            e.first_of(options)
        })
    }

    fn project(&mut self, map: &Map, element: impl Fn(&mut Self, &Entry) -> Val) -> Set {
        Set::of(map.entries.iter().map(|entry| Part {
            vars: entry.vars.clone(),
            guard: entry.guard.clone(),
            element: element(self, entry),
            is_finite: map.is_finite,
        }))
    }

    pub fn domain(&mut self, map: &Map) -> Set {
        self.project(map, |e, entry| e.fill(&entry.pattern, &mut entry.vars.iter().map(Var::expr)))
    }

    pub fn range(&mut self, map: &Map) -> Set {
        self.project(map, |_, entry| entry.value.clone())
    }

    /// Whether it has the key, and if so its value there.
    pub fn look_up(&mut self, map: &Map, key: &Val) -> (Expr, Val) {
        if self.patterns_of(key).is_none() {
            self.unsupported::<()>("functions or sequences as members or keys");
        }
        let (mut found, mut options) = (Vec::new(), Vec::new());
        for entry in map.entries.iter() {
            if let Some((fits, scalars)) = self.fit(&entry.pattern, key) {
                found.push(fits.and(&entry.guard.with(&entry.vars, &scalars)));
                options.push((fits, entry.value.with(&entry.vars, &scalars)));
            }
        }
        (Expr::any(found), self.first_of(options))
    }

    /// Where the keys are in both, the first wins.
    pub fn overlay(&mut self, first: &Map, second: &Map) -> Map {
        let keys = Set::Union([self.domain(first), self.domain(second)].into());
        self.tabulate(&keys, |e, key| {
            let ((found, ours), (_, theirs)) = (e.look_up(first, key), e.look_up(second, key));
            e.select(&found, &ours, &theirs)
        })
    }

    pub fn as_map(&mut self, kind: &Kind) -> Option<Map> {
        match kind {
            Kind::Map(map) => Some(map.clone()),
            Kind::Compound(Label::Tuple(_), items) if self.has_one_collection() => Some(self.list(items)),
            Kind::Compound(label, items) => {
                let pairs: Vec<_> =
                    label.keys()?.iter().map(|key| self.datum(key)).zip(items.iter().cloned()).collect();
                Some(self.map_of(&pairs))
            }
            _ => None,
        }
    }

    /// Those of its cases that are functions as one, with the condition that it is one of them.
    pub fn function_cases(&mut self, cases: &[(Expr, Kind)]) -> Option<(Expr, Map)> {
        let mut all: Option<(Expr, Map)> = None;
        for (condition, kind) in cases {
            if let Some(map) = self.as_map(kind) {
                all = Some(match all {
                    Some((others, rest)) => (condition.or(&others), self.either_map(condition, &map, &rest)),
                    None => (condition.clone(), map),
                });
            }
        }
        all
    }

    pub fn function(&mut self, value: &Val) -> Map {
        let found = self.function_cases(value.cases());
        self.expect(value, |kind| {
            matches!(kind, Kind::Map(_)) || matches!(kind, Kind::Compound(label, _) if label.keys().is_some())
        });
        found.map_or_else(|| self.list(&[]), |(_, map)| map)
    }

    /// For each key of a tuple or a record, whether it is this one.
    fn matches(&mut self, keys: &[Data], key: &Key) -> Vec<Expr> {
        let each = |own: &Data| match key {
            Key::Field(name) => Expr::bool(matches!(own, Data::Str(own) if own == name)),
            Key::Value(value) => {
                let own = self.datum(own);
                self.equal(value, &own)
            }
        };
        keys.iter().map(each).collect()
    }

    fn key_value(&mut self, key: &Key) -> Val {
        match key {
            Key::Field(name) => self.datum(&Data::Str(name.clone())),
            Key::Value(value) => value.clone(),
        }
    }

    pub fn apply(&mut self, whole: &Val, key: &Key) -> Val {
        let (mut options, mut missing) = (Vec::new(), Vec::new());
        for (condition, kind) in whole.cases() {
            let (found, value) = match kind {
                Kind::Map(map) => {
                    let key = self.key_value(key);
                    self.look_up(map, &key)
                }
                Kind::Compound(label, items) if let Some(keys) = label.keys() => {
                    let matches = self.matches(&keys, key);
                    (Expr::any(matches.clone()), self.first_of(matches.into_iter().zip(items.clone()).collect()))
                }
                _ => (Expr::bool(false), Val::default()),
            };
            missing.push(condition.and(&found.not()));
            options.push((condition.clone(), value));
        }
        self.fail_if(Expr::any(missing), Cause::Undefined(OUTSIDE));
        self.first_of(options)
    }

    /// With the value at the end of the path replaced by what `change` makes of it.
    pub fn update(&mut self, whole: &Val, path: &[Key], change: &dyn Fn(&mut Self, &Val) -> Val) -> Val {
        let Some((key, rest)) = path.split_first() else { return change(self, whole) };
        let mut cases = Vec::new();
        for (condition, kind) in whole.cases() {
            let change = |e: &mut Self, found: &Expr, old: &Val| match found.is_false() {
                true => Val::default(),
                false => e.under(&[], found, |e| e.update(old, rest, change)),
            };
            cases.push((condition.clone(), self.under(&[], condition, |e| e.update_kind(kind, key, &change))));
        }
        Val::of(cases)
    }

    fn update_kind(&mut self, kind: &Kind, key: &Key, change: &dyn Fn(&mut Self, &Expr, &Val) -> Val) -> Kind {
        let (found, updated) = match kind {
            Kind::Map(map) => {
                let key = self.key_value(key);
                let (found, old) = self.look_up(map, &key);
                let new = change(self, &found, &old);
                (found, Kind::Map(self.replace(map, &key, &new)))
            }
            Kind::Compound(label, items) if let Some(keys) = label.keys() => {
                let matches = self.matches(&keys, key);
                let items = matches.iter().zip(items).map(|(found, old)| {
                    let new = change(self, found, old);
                    self.select(found, &new, old)
                });
                (Expr::any(matches.clone()), Kind::Compound(label.clone(), items.collect()))
            }
            _ => {
                self.require(&Expr::bool(false), "this is not a function");
                return kind.clone();
            }
        };
        if self.m.world.model.rules.missing_key == MissingKey::Fails {
            self.require(&found, OUTSIDE);
        }
        updated
    }

    /// The same keys, and a new value at one.
    pub fn replace(&mut self, map: &Map, key: &Val, new: &Val) -> Map {
        let entries = map.entries.iter().map(|entry| {
            let (vars, own) = self.instance(&entry.pattern);
            let (terms, is_it) = (Var::exprs(&vars), self.equal(&own, key));
            let value = self.select(&is_it, new, &entry.value.with(&entry.vars, &terms));
            Entry { pattern: entry.pattern.clone(), guard: entry.guard.with(&entry.vars, &terms), vars, value }
        });
        Map { entries: entries.collect(), ..map.clone() }
    }

    /// The index of a sequence's first item.
    pub fn first_index(&self) -> Expr {
        Expr::int(u8::from(self.has_one_collection()))
    }

    /// The index of the last item of a sequence of this length.
    pub fn last_index(&self, length: &Expr) -> Expr {
        length.plus(&self.first_index()).plus(&Expr::int(-1))
    }

    pub fn sequence(&mut self, length: Expr, item: impl FnOnce(&mut Self, &Var) -> Val) -> Map {
        let index = self.fresh(Sort::Int);
        let guard = self.first_index().at_most(&index.expr()).and(&index.expr().at_most(&self.last_index(&length)));
        let value = item(self, &index);
        let is_empty = value.cases().is_empty();
        let entry = Entry { pattern: Pattern::Scalar(Sort::Int), vars: vec![index], guard, value };
        Map { entries: (!is_empty).then_some(entry).into_iter().collect(), length: Some(length), is_finite: true }
    }

    pub fn list(&mut self, items: &[Val]) -> Map {
        self.sequence(Expr::int(items.len()), |e, index| {
            let is_at = |at: usize| index.expr().equals(&e.first_index().plus(&Expr::int(at)));
            let options = items.iter().enumerate().map(|(at, item)| (is_at(at), item.clone())).collect();
            e.first_of(options)
        })
    }

    pub fn item(&mut self, sequence: &Map, index: &Expr) -> Val {
        self.look_up(sequence, &index.clone().into()).1
    }

    pub fn length(&mut self, map: &Map) -> Expr {
        match (&map.length, &map.entries[..]) {
            (Some(length), _) => length.clone(),
            (_, []) => Expr::int(0),
            (_, [Entry { vars, guard, pattern: Pattern::Scalar(Sort::Int), .. }])
                if let [low, high] = guard.conjuncts()
                    && *low == Expr::int(1).at_most(&vars[0].expr())
                    && high.is(Op::AtMost)
                    && high.args[0] == vars[0].expr()
                    && !high.args[1].mentions(vars) =>
            {
                at_least_zero(&high.args[1])
            }
            _ => {
                self.unsupported::<()>("a function that is used as a sequence");
                Expr::int(0)
            }
        }
    }

    pub fn concatenate(&mut self, front: &Map, back: &Map) -> Map {
        let (split, rest) = (self.length(front), self.length(back));
        self.sequence(split.plus(&rest), |e, index| {
            let (ours, theirs) = (e.item(front, &index.expr()), e.item(back, &index.expr().minus(&split)));
            e.select(&index.expr().at_most(&e.last_index(&split)), &ours, &theirs)
        })
    }

    /// So many items, after so many that are left out.
    pub fn slice(&mut self, sequence: &Map, skipped: &Expr, length: Expr) -> Map {
        self.sequence(length, |e, index| e.item(sequence, &index.expr().plus(skipped)))
    }
}

pub fn at_least_zero(number: &Expr) -> Expr {
    Expr::int(0).at_most(number).ite(number, &Expr::int(0))
}
