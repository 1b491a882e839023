//! The primitives of the core language.

use itertools::Itertools;
use num_traits::ToPrimitive;
use primed_interp::Term;
use primed_logic::{Expr, Sort};
use primed_model::Builtin::{self, *};

use crate::lifter::{Cause, Lifter};
use crate::map::{Key, at_least_zero};
use crate::value::{self, Label, Val};

const LARGEST_EXPONENT: u32 = 4096;
const LONGEST_FOLD: usize = 64;

impl Lifter<'_> {
    pub fn primitive(&mut self, op: Builtin, args: &[Term]) -> Val {
        let found = self.logical(op, args).or_else(|| self.arithmetical(op, args)).map(Val::from);
        let found = found.or_else(|| self.of_sets(op, args)).or_else(|| self.of_functions(op, args));
        found.or_else(|| self.of_sequences(op, args)).unwrap_or_else(|| self.unsupported("this operator"))
    }

    /// That each term has its truth value. As in the evaluator, one is looked at only if those before it have.
    fn in_turn<'t>(&mut self, terms: impl IntoIterator<Item = (&'t Term, bool)>) -> Expr {
        terms.into_iter().fold(Expr::bool(true), |so_far, (term, wanted)| match so_far.is_false() {
            true => so_far,
            false => so_far.and(&self.under(&[], &so_far, |e| e.truth(term)).equals(&Expr::bool(wanted))),
        })
    }

    fn logical(&mut self, op: Builtin, args: &[Term]) -> Option<Expr> {
        Some(match (op, args) {
            (And | ChangingStep, _) => self.in_turn(args.iter().map(|arg| (arg, true))),
            (Or | StepOrStutter, _) => self.in_turn(args.iter().map(|arg| (arg, false))).not(),
            (Implies, [a, b]) => self.in_turn([(a, true), (b, false)]).not(),
            (Not, [a]) => self.truth(a).not(),
            (Iff, [a, b]) => self.truth(a).equals(&self.truth(b)),
            (Eq | NotEq, [a, b]) => {
                let (a, b) = (self.value(a), self.value(b));
                self.equal(&a, &b).equals(&Expr::bool(op == Eq))
            }
            (In | NotIn, [item, set]) => {
                let (item, set) = (self.value(item), self.set(set));
                self.contains(&set, &item).equals(&Expr::bool(op == In))
            }
            (SubsetEq, [small, large]) => {
                let (small, large) = (self.set(small), self.set(large));
                self.is_subset(&small, &large)
            }
            (IsFinite, [set]) => self.set(set).is_finite().then(|| Expr::bool(true))?,
            (Assert, [condition, ..]) => {
                let holds = self.truth(condition);
                self.require(&holds, "the assertion fails");
                Expr::bool(true)
            }
            _ => return None,
        })
    }

    fn arithmetical(&mut self, op: Builtin, args: &[Term]) -> Option<Expr> {
        let zero = Expr::int(0);
        let (a, b) = match (op, args) {
            (Neg, [a]) => return Some(zero.minus(&self.int(a))),
            (Cardinality, [set]) => {
                let set = self.set(set);
                return Some(self.size(&set));
            }
            (Add | Sub | Mul | Pow | Less | LessEq | Greater | GreaterEq, [a, b])
            | (FloorDiv | FloorMod | TruncDiv | TruncMod, [a, b]) => (self.int(a), self.int(b)),
            _ => return None,
        };
        if matches!(op, FloorDiv | FloorMod | TruncDiv | TruncMod) {
            self.require(&b.equals(&zero).not(), "the divisor is zero");
            self.fail_if(b.less(&zero), Cause::Unsupported("a negative divisor"));
        }
        let truncated = |floored: fn(&Expr, &Expr) -> Expr| {
            zero.at_most(&a).ite(&floored(&a, &b), &zero.minus(&floored(&zero.minus(&a), &b)))
        };
        Some(match op {
            Add => a.plus(&b),
            Sub => a.minus(&b),
            Mul => a.times(&b),
            Less => a.less(&b),
            LessEq => a.at_most(&b),
            Greater => b.less(&a),
            GreaterEq => b.at_most(&a),
            FloorDiv => a.divided(&b),
            FloorMod => a.modulo(&b),
            TruncDiv => truncated(Expr::divided),
            TruncMod => truncated(Expr::modulo),
            _ => match (a.number(), b.number()?.to_u32().filter(|exponent| (1..=LARGEST_EXPONENT).contains(exponent))?)
            {
                (Some(base), exponent) if base.bits() <= 64 => Expr::int(base.pow(exponent)),
                (_, exponent @ ..=4) => (1..exponent).fold(a.clone(), |power, _| power.times(&a)),
                _ => return None,
            },
        })
    }

    fn values(&mut self, args: &[Term]) -> Vec<Val> {
        args.iter().map(|arg| self.value(arg)).collect()
    }

    fn of_sets(&mut self, op: Builtin, args: &[Term]) -> Option<Val> {
        use value::Set as S;
        let set = match (op, args) {
            (Booleans, _) => self.everything(Sort::Bool),
            (Integers, _) => self.everything(Sort::Int),
            (Naturals, _) => {
                let var = self.fresh(Sort::Int);
                S::such_that(var.clone(), Expr::int(0).at_most(&var.expr()), false)
            }
            (Strings, _) => S::Strings,
            (Set, _) => {
                let elements = self.values(args);
                self.enumeration(elements)
            }
            (Interval, [low, high]) => {
                let (low, high) = (self.int(low), self.int(high));
                self.interval(&low, &high)
            }
            (Union, [a, b]) => S::Union([self.set(a), self.set(b)].into()),
            (Intersect | Difference, [a, b]) => {
                let (a, b) = (self.set(a), self.set(b));
                let (a, b) = if op == Intersect && !a.is_finite() { (b, a) } else { (a, b) };
                self.filter(&a, |e, element| e.contains(&b, element).equals(&Expr::bool(op == Intersect)))
            }
            (Flatten, [sets]) => {
                let sets = self.set(sets);
                self.gather(&sets, Self::as_set)
            }
            (PowerSet, [base]) => S::Power(self.set(base).into()),
            (KSubsets, [size, base]) => {
                let (size, all) = (self.int(size), S::Power(self.set(base).into()));
                self.filter(&all, |e, subset| {
                    let subset = e.as_set(subset);
                    e.size(&subset).equals(&size)
                })
            }
            (Product, _) => S::Product(Label::Tuple(args.len()), args.iter().map(|arg| self.set(arg)).collect()),
            (FunctionSet, [keys, values]) => S::Functions([self.set(keys), self.set(values)].into()),
            (Sequences, [base]) => S::Sequences(self.set(base).into()),
            (Domain | Indices, [whole]) => {
                let whole = self.map(whole);
                self.domain(&whole)
            }
            (ChooseSome | OnlyElement, [set]) => {
                let set = self.set(set);
                if op == OnlyElement {
                    let is_alone = self.every(&set, |e, a| e.every(&set, |e, b| e.equal(a, b)));
                    self.require(&is_alone, "the set has several members");
                }
                return Some(self.choose(&set, &set));
            }
            (FoldSet, [operator, start, set]) => {
                let (start, set) = (self.value(start), self.set(set));
                return Some(self.fold_set(operator, start, &set));
            }
            _ => return None,
        };
        Some(set.into())
    }

    fn map(&mut self, term: &Term) -> value::Map {
        let value = self.value(term);
        self.function(&value)
    }

    fn of_functions(&mut self, op: Builtin, args: &[Term]) -> Option<Val> {
        Some(match (op, args) {
            (Force, [inner]) | (Print | Debug, [_, inner]) => self.value(inner),
            (Tuple, _) => Val::tuple(self.values(args)),
            (Apply | Nth, [whole, key]) => {
                let (whole, key) = (self.value(whole), self.key(key));
                self.apply(&whole, &key)
            }
            (Singleton, [key, value]) => {
                let pair = (self.value(key), self.value(value));
                self.map_of(&[pair]).into()
            }
            (Map, _) => {
                let part = |e: &mut Self, pair: &Val, at: u8| e.apply(pair, &Key::Value(Expr::int(at).into()));
                let pairs =
                    self.values(args).iter().map(|pair| (part(self, pair, 1), part(self, pair, 2))).collect_vec();
                let repeats = pairs.iter().tuple_combinations().map(|(a, b)| self.equal(&a.0, &b.0));
                let repeats = Expr::any(repeats);
                self.fail_if(repeats, Cause::Unsupported("a map that is given one key twice"));
                self.map_of(&pairs).into()
            }
            (Merge, [first, second]) => {
                let (first, second) = (self.map(first), self.map(second));
                self.overlay(&first, &second).into()
            }
            (Put, [map, key, value]) => {
                let (old, pair) = (self.map(map), (self.value(key), self.value(value)));
                let new = self.map_of(&[pair]);
                self.overlay(&new, &old).into()
            }
            _ => return None,
        })
    }

    fn of_sequences(&mut self, op: Builtin, args: &[Term]) -> Option<Val> {
        let (zero, one) = (Expr::int(0), Expr::int(1));
        let (whole, rest) = match (op, args) {
            (List, _) => {
                let items = self.values(args);
                return Some(self.list(&items).into());
            }
            (FoldLeft, [_, _, whole]) => (self.value(whole), args),
            (Len | Head | Tail | Append | Concat | SubSeq | Slice | ReplaceAt, [whole, rest @ ..]) => {
                (self.value(whole), rest)
            }
            _ => return None,
        };
        // A string is a sequence too, but only the evaluator takes one apart.
        whole
            .cases()
            .iter()
            .all(|(_, kind)| !matches!(kind, value::Kind::Literal(_)) || whole.only().is_none())
            .then_some(())?;
        let whole = self.function(&whole);
        let length = self.length(&whole);
        let sequence = match (op, rest) {
            (Len, _) => return Some(length.into()),
            (Head | Tail, _) => {
                self.require(&one.at_most(&length), "the sequence is empty");
                if op == Head {
                    return Some(self.item(&whole, &self.first_index()));
                }
                self.slice(&whole, &one, length.minus(&one))
            }
            (Append, [item]) => {
                let item = self.value(item);
                let back = self.list(&[item]);
                self.concatenate(&whole, &back)
            }
            (Concat, [back]) => {
                let back = self.map(back);
                self.concatenate(&whole, &back)
            }
            (SubSeq | Slice, [from, to]) => {
                let (skipped, to) = (self.int(from).minus(&self.first_index()), self.int(to));
                let (is_inside, is_ordered) = (zero.at_most(&skipped).and(&to.at_most(&length)), skipped.at_most(&to));
                let is_valid =
                    if op == Slice { is_inside.and(&is_ordered) } else { is_inside.or(&to.at_most(&skipped)) };
                self.require(&is_valid, "the range is outside the sequence");
                self.slice(&whole, &skipped, at_least_zero(&to.minus(&skipped)))
            }
            (ReplaceAt, [index, item]) => {
                let (index, item) = (self.value(index), self.value(item));
                let (found, _) = self.look_up(&whole, &index);
                self.require(&found, "the index is outside the list");
                self.replace(&whole, &index, &item)
            }
            (FoldLeft, [operator, start, _]) => {
                let length = length.number()?.to_usize().filter(|length| *length <= LONGEST_FOLD)?;
                let item = |at| (Expr::bool(true), self.item(&whole, &self.first_index().plus(&Expr::int(at))));
                let (items, start) = ((0..length).map(item).collect(), self.value(start));
                return Some(self.fold(operator, start, items));
            }
            _ => return None,
        };
        Some(sequence.into())
    }
}
