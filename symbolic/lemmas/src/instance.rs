//! A few values for each sort, and states over those.

use std::ops::Range;
use std::rc::Rc;

use primed_logic::{Expr, Interpretation, Role, Sort, Symbol, System, Var};

use crate::classes::Classes;
use crate::code::{Compiler, Query};

/// The size at which most of the work is done.
pub const USUAL: u32 = 3;
pub const MOST_PARAMETERS: usize = 16;
const MOST_CELLS: usize = 60_000;
/// The most tuples of which a variable may be any subset.
pub const MOST_MEMBERS: usize = 10;
/// A literal further from zero is taken for a bound that a small instance need not reach.
const FARTHEST: i32 = 12;

pub struct Table {
    pub cells: Range<usize>,
    /// The values of each parameter. The last changes fastest.
    pub ranges: Vec<Range<i32>>,
    /// Of its cells.
    pub sort: Sort,
}

pub struct Instance {
    /// Of each set of any size.
    pub size: u32,
    /// The listed integers. The last is a margin: a state that uses it is outside the instance.
    pub window: Range<i32>,
    pub tables: Vec<Table>,
    /// How many cells the constants and the state have. The inputs come after them.
    pub kept: usize,
}

/// A value for each cell. A set is a mask, and a Boolean one or zero.
#[derive(Clone)]
pub struct State {
    pub(crate) instance: Rc<Instance>,
    pub(crate) cells: Vec<i32>,
}

impl Table {
    /// That of a relation over these sorts, from cell zero on.
    pub fn over(instance: &Instance, sorts: &[Sort]) -> Self {
        let ranges = sorts.iter().map(|sort| instance.range(sort)).collect();
        Self { cells: 0..instance.tuples(sorts), ranges, sort: Sort::Bool }
    }

    pub fn arguments(&self, mut cell: usize, args: &mut [i32]) {
        cell -= self.cells.start;
        for (range, arg) in self.ranges.iter().zip(args).rev() {
            (*arg, cell) = (range.start + (cell % range.len()) as i32, cell / range.len());
        }
    }
}

impl Instance {
    /// `None` if it would be too large. The sorts are those that formulas quantify over.
    pub fn new(system: &System, classes: &Classes, sorts: &[Sort], size: u32) -> Option<Self> {
        let literals = classes.listed_literals().unwrap_or_default().into_iter().filter(|it| it.abs() <= FARTHEST);
        let (low, high) = literals.fold((0, size.max(2) as i32), |(low, high), it| (it.min(low), it.max(high)));
        // From some size on there is room below too, which shows where a lower bound is needed.
        let low = low - i32::from(size > USUAL && classes.listed_literals().is_some());
        let mut own = Self { size, window: low..high + 2, tables: Vec::new(), kept: 0 };
        let declared = system.symbols.iter().flat_map(|symbol| symbol.params.iter().chain([&symbol.sort]));
        declared.chain(sorts).all(|sort| own.is_small(sort)).then_some(())?;
        for symbol in &system.symbols {
            let (start, table) = (own.cells(), Table::over(&own, &symbol.params));
            let end = Some(start.saturating_add(table.cells.end))
                .filter(|end| *end <= MOST_CELLS && symbol.params.len() <= MOST_PARAMETERS)?;
            own.tables.push(Table { cells: start..end, sort: symbol.sort.clone(), ..table });
            own.kept = if symbol.role == Role::Input { own.kept } else { end };
        }
        Some(own)
    }

    fn is_small(&self, sort: &Sort) -> bool {
        sort.parts().iter().all(|part| self.is_small(part)) && self.tuples(sort.parts()) <= MOST_MEMBERS
    }

    pub fn cells(&self) -> usize {
        self.tables.last().map_or(0, |table| table.cells.end)
    }

    pub fn table(&self, symbol: Symbol) -> &Table {
        &self.tables[symbol.0]
    }

    pub fn margin(&self) -> i32 {
        self.window.end - 1
    }

    pub fn tuples(&self, sorts: &[Sort]) -> usize {
        sorts.iter().fold(1usize, |all, sort| all.saturating_mul(self.range(sort).len()))
    }

    #[inline]
    pub fn range(&self, sort: &Sort) -> Range<i32> {
        match sort {
            Sort::Bool => 0..2,
            Sort::Int => self.window.clone(),
            Sort::Finite { size, .. } => 0..*size as i32,
            Sort::Open(_) => 0..self.size as i32,
            Sort::Set(parts) => 0..1 << self.tuples(parts).min(MOST_MEMBERS),
        }
    }
}

impl State {
    pub(crate) fn blank(instance: &Rc<Instance>) -> Self {
        Self { instance: instance.clone(), cells: vec![0; instance.cells()] }
    }

    /// Its inputs, with the constants and variables of another state.
    pub fn with_variables_of(&self, other: &Self) -> Self {
        let kept = self.instance.kept;
        Self { instance: self.instance.clone(), cells: [&other.cells[..kept], &self.cells[kept..]].concat() }
    }

    fn literal(&self, sort: &Sort, value: i32) -> Expr {
        match sort {
            Sort::Bool => Expr::bool(value != 0),
            Sort::Int => Expr::int(value),
            Sort::Finite { .. } | Sort::Open(_) => Expr::element(sort.clone(), value as u32),
            Sort::Set(parts) => {
                let table = Table::over(&self.instance, parts);
                let (vars, mut args) = (Var::numbered(parts, 0), vec![0; parts.len()]);
                let members = table.cells.clone().take(MOST_MEMBERS).filter(|at| value >> at & 1 == 1).map(|at| {
                    table.arguments(at, &mut args);
                    Expr::all(
                        vars.iter().zip(&args).map(|(var, arg)| var.expr().equals(&self.literal(&var.sort, *arg))),
                    )
                });
                Expr::set_of(&vars, &Expr::any(members))
            }
        }
    }
}

impl Interpretation for State {
    fn value(&self, term: &Expr) -> Option<Expr> {
        Some(self.literal(&term.sort, Compiler::function(&[], term).call(self, &[])))
    }

    fn satisfying(&self, vars: &[Var], formula: &Expr) -> Option<Vec<Vec<Expr>>> {
        let mut all = Vec::new();
        Query::new(vars, formula).each(self, &mut |values| {
            all.push(vars.iter().zip(values).map(|(var, value)| self.literal(&var.sort, *value)).collect());
            true
        });
        Some(all)
    }
}
