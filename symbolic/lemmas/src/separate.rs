//! Finds a clause that is true of every sample, and false of one other state.
//!
//! For some values of a template's variables, that state gives each atom a truth value: a *row*. The clause denies a
//! few of those together, so every row of a sample must differ in one of them. Only some rows of samples are kept,
//! and each clause that they allow is tried on all samples, which either confirms it or gives one more row.

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::classes::Classes;
use crate::hitting::{hitting_set, size};
use crate::instance::State;
use crate::schema::Language;
use crate::template::{Reach, Template};

/// The most rows of one state that are tried for one template.
const MOST_TARGETS: usize = 200;
const MOST_TEMPLATES: usize = 700;
const MOST_VARIABLES: usize = 12;

type Row = Box<[u64]>;

/// The language of one round of the search.
#[derive(Clone, Copy)]
pub struct Level {
    pub binders: usize,
    /// The most that a clause may cost: one for each binder and each literal, and the weights of its atoms.
    pub cost: usize,
    pub reach: Reach,
}

/// A state, with the tuples that each binder has in it.
pub struct Positive {
    pub state: State,
    tuples: Vec<OnceCell<Vec<i32>>>,
}

/// The atoms that never have these truth values together.
pub struct Clause<'a> {
    pub template: &'a Template,
    pub literals: Vec<(usize, bool)>,
    pub cost: usize,
}

struct Table {
    template: Template,
    costs: Vec<usize>,
    witnesses: Vec<Row>,
    /// For a row, a cost at which it is known not to be told from the samples.
    failed: FxHashMap<Row, usize>,
}

pub struct Separator<'a> {
    language: &'a Language,
    classes: &'a Classes,
    pub level: Level,
    /// By their number of binders.
    tables: Vec<Vec<(Vec<usize>, Option<Table>)>>,
    pub samples: Vec<Positive>,
}

impl Positive {
    pub fn new(state: State, language: &Language) -> Self {
        Self { state, tuples: vec![OnceCell::new(); language.binders.len()] }
    }

    fn tuples(&self, language: &Language, binder: usize) -> std::slice::Chunks<'_, i32> {
        let own = &language.binders[binder];
        let all = self.tuples[binder].get_or_init(|| {
            let mut all = Vec::new();
            own.query.each(&self.state, &mut |tuple| {
                all.extend(tuple);
                true
            });
            all
        });
        all.chunks(own.kinds.len())
    }
}

impl<'a> Separator<'a> {
    pub fn new(language: &'a Language, classes: &'a Classes, level: Level) -> Self {
        let width = |binders: &Vec<usize>| binders.iter().map(|at| language.binders[*at].kinds.len()).sum::<usize>();
        let tables = (0..=level.binders).map(|count| {
            let all = (0..language.binders.len()).combinations_with_replacement(count).take(MOST_TEMPLATES * 100);
            let all = all.filter(|binders| width(binders) <= MOST_VARIABLES).sorted_by_key(width);
            all.take(MOST_TEMPLATES).map(|binders| (binders, None)).collect()
        });
        Self { language, classes, level, tables: tables.collect(), samples: Vec::new() }
    }

    /// Gives the cheapest clause to `make`.
    pub fn separate<T>(
        &mut self,
        state: &State,
        is_stopped: &dyn Fn() -> bool,
        make: impl FnOnce(Clause) -> T,
    ) -> Option<T> {
        let (language, level) = (self.language, self.level);
        let bad = Positive::new(state.clone(), language);
        let mut targets: FxHashMap<(usize, usize), Vec<Row>> = FxHashMap::default();
        let stages = (1..=level.cost)
            .flat_map(|cost| (0..cost.min(level.binders + 1)).rev().map(move |binders| (binders, cost)));
        for (count, cost) in stages {
            for (at, (binders, table)) in self.tables[count].iter_mut().enumerate() {
                let repeats = |binder: &usize| binders.iter().filter(|other| *other == binder).count();
                if binders.iter().any(|binder| bad.tuples(language, *binder).len() < repeats(binder)) {
                    continue;
                }
                let table = table.get_or_insert_with(|| {
                    let template = Template::new(language, self.classes, binders, level.reach);
                    let costs = template.atoms.iter().map(|atom| 1 + usize::from(atom.weight)).collect();
                    Table { template, costs, witnesses: Vec::new(), failed: FxHashMap::default() }
                });
                let rows = targets.entry((count, at)).or_insert_with(|| table.rows(language, &bad));
                let found =
                    rows.iter().find_map(|row| table.separate(language, row, cost - count, &self.samples, is_stopped));
                (!is_stopped()).then_some(())?;
                if let Some(literals) = found {
                    return Some(make(Clause { template: &table.template, literals, cost }));
                }
            }
        }
        None
    }
}

impl Table {
    /// The different rows of a state. Binders of one collection take different tuples, in one order.
    fn rows(&self, language: &Language, state: &Positive) -> Vec<Row> {
        let groups = self.template.binders.iter().dedup_with_count();
        let choices =
            groups.map(|(count, binder)| state.tuples(language, *binder).combinations(count)).multi_cartesian_product();
        let rows = choices
            .take(MOST_TARGETS * 4)
            .map(|tuples| self.template.row(language, &state.state, &tuples.concat().concat()));
        let mut seen = FxHashSet::default();
        rows.filter(|row| seen.insert(row.clone())).take(MOST_TARGETS).collect()
    }

    fn separate(
        &mut self,
        language: &Language,
        target: &Row,
        most: usize,
        samples: &[Positive],
        is_stopped: &dyn Fn() -> bool,
    ) -> Option<Vec<(usize, bool)>> {
        if self.failed.get(target).is_some_and(|known| *known >= most) {
            return None;
        }
        let words = target.len();
        let difference = |row: &Row| row.iter().zip(target).map(|(a, b)| a ^ b).collect::<Vec<u64>>();
        let mut differences: Vec<u64> = Vec::with_capacity(words * self.witnesses.len());
        self.witnesses.iter().for_each(|row| differences.extend(row.iter().zip(target).map(|(a, b)| a ^ b)));
        let mut order = differences.chunks(words).map(size).zip(0..).collect::<Vec<(u32, usize)>>();
        order.sort_unstable();
        let mut start = samples.len();
        while !is_stopped() {
            let sets = order.iter().map(|(_, at)| &differences[at * words..][..words]).collect_vec();
            let Some(atoms) = hitting_set(&sets, &self.costs, most) else {
                let is_hopeless = order.first().is_some_and(|(size, _)| *size == 0);
                self.failed.insert(target.clone(), if is_hopeless { usize::MAX } else { most });
                break;
            };
            let literals =
                atoms.into_iter().sorted().map(|atom| (atom, target[atom / 64] >> (atom % 64) & 1 == 1)).collect_vec();
            let Some((at, row)) = self.exception(language, &literals, samples, start) else { return Some(literals) };
            let new = difference(&row);
            let entry = (size(&new), self.witnesses.len());
            order.insert(order.partition_point(|old| *old < entry), entry);
            differences.extend(new);
            self.witnesses.push(row);
            start = at + 1;
        }
        None
    }

    /// A sample in which the literals hold together, and its row. It looks from `start` downwards, and then above.
    fn exception(
        &self,
        language: &Language,
        literals: &[(usize, bool)],
        samples: &[Positive],
        start: usize,
    ) -> Option<(usize, Row)> {
        let template = &self.template;
        let mut levels = vec![Vec::new(); template.binders.len() + 1];
        for literal in literals {
            levels[(u8::BITS - template.atoms[literal.0].binders.leading_zeros()) as usize].push(*literal);
        }
        let mut vars = vec![0; template.starts[template.binders.len()]];
        let at = (0..start)
            .rev()
            .chain(start..samples.len())
            .find(|at| self.extend(language, &levels, &samples[*at], 0, &mut vars))?;
        Some((at, template.row(language, &samples[at].state, &vars)))
    }

    fn extend(
        &self,
        language: &Language,
        levels: &[Vec<(usize, bool)>],
        sample: &Positive,
        level: usize,
        vars: &mut [i32],
    ) -> bool {
        let template = &self.template;
        levels[level].iter().all(|(atom, truth)| template.holds(language, *atom, &sample.state, vars) == *truth)
            && template.binders.get(level).is_none_or(|binder| {
                sample.tuples(language, *binder).any(|tuple| {
                    vars[template.starts[level]..][..tuple.len()].copy_from_slice(tuple);
                    self.extend(language, levels, sample, level + 1, vars)
                })
            })
    }
}
