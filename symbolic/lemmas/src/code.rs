//! Formulas in a form that is quick to evaluate on a state.

use num_traits::{Signed, ToPrimitive};
use primed_logic::{Binding, Expr, Head, Op, Sort, Symbol, Var};
use smallvec::{SmallVec, smallvec};

use crate::instance::{MOST_MEMBERS, State};

/// Arithmetic stops here, so that it cannot overflow.
pub const LARGEST: i32 = 1 << 24;

pub fn clamped<T: ToPrimitive + Signed>(number: &T) -> i32 {
    number.to_i32().unwrap_or(if number.is_negative() { -LARGEST } else { LARGEST }).clamp(-LARGEST, LARGEST)
}

pub enum Code {
    Constant(i32),
    Slot(usize),
    Apply(Symbol, Vec<Code>),
    Not(Box<Code>),
    And(Vec<Code>),
    Ite(Sort, Box<[Code; 3]>),
    /// The sort is that of the two sides.
    Binary(Op, Sort, Box<[Code; 2]>),
    Member(Box<Code>, Vec<(Sort, Code)>),
    /// Of a set that is a mask.
    Size(Box<Code>),
    Loop(Purpose, Loop),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Exists,
    Count,
    Mask,
    /// The value of one level for the first tuple.
    First(usize),
}

/// Goes through the tuples that pass some tests, each of which is made as early as it can be.
pub struct Loop {
    pub first_slot: usize,
    /// Those that need none of its variables.
    pub tests: Vec<Code>,
    pub levels: Vec<(Sort, Vec<Code>)>,
}

/// Its parameters are the first slots.
pub struct Function {
    pub code: Code,
    pub slots: usize,
}

/// The tuples that satisfy a formula.
pub struct Query {
    pub body: Loop,
    pub slots: usize,
}

pub struct Compiler {
    scope: Vec<u32>,
    slots: usize,
}

impl Compiler {
    pub fn function(params: &[Var], body: &Expr) -> Function {
        let mut own = Self { scope: params.iter().map(|var| var.id).collect(), slots: params.len() };
        Function { code: own.code(body), slots: own.slots }
    }

    fn code(&mut self, expr: &Expr) -> Code {
        let args = &expr.args;
        match &expr.head {
            Head::Bool(truth) => Code::Constant((*truth).into()),
            Head::Int(number) => Code::Constant(clamped(number)),
            Head::Element(at) => Code::Constant(*at as i32),
            Head::Var(id) => self.scope.iter().rposition(|own| own == id).map_or(Code::Constant(0), Code::Slot),
            Head::Apply(symbol) => Code::Apply(*symbol, args.iter().map(|arg| self.code(arg)).collect()),
            Head::Op(Op::Not) => Code::Not(self.code(&args[0]).into()),
            Head::Op(Op::And) => Code::And(args.iter().map(|arg| self.code(arg)).collect()),
            Head::Op(Op::Ite) => Code::Ite(expr.sort.clone(), [0, 1, 2].map(|at| self.code(&args[at])).into()),
            Head::Op(Op::Member) => {
                let tuple = args[1..].iter().map(|arg| (arg.sort.clone(), self.code(arg))).collect();
                Code::Member(self.code(&args[0]).into(), tuple)
            }
            Head::Op(Op::Size) => match self.code(&args[0]) {
                Code::Loop(Purpose::Mask, members) => Code::Loop(Purpose::Count, members),
                set => Code::Size(set.into()),
            },
            Head::Op(op) => Code::Binary(*op, args[0].sort.clone(), [0, 1].map(|at| self.code(&args[at])).into()),
            Head::Bind(binding, vars) => {
                let purpose = match binding {
                    Binding::Exists => Purpose::Exists,
                    Binding::SetOf => Purpose::Mask,
                    Binding::Choice { part, .. } => Purpose::First(*part),
                };
                Code::Loop(purpose, self.each(vars, &args[0]))
            }
        }
    }

    fn each(&mut self, vars: &[Var], body: &Expr) -> Loop {
        let first_slot = self.scope.len();
        self.scope.extend(vars.iter().map(|var| var.id));
        self.slots = self.slots.max(self.scope.len());
        let levels = vars.iter().map(|var| (var.sort.clone(), Vec::new())).collect();
        let mut own = Loop { first_slot, tests: Vec::new(), levels };
        for test in body.conjuncts() {
            let code = self.code(test);
            match vars.iter().rposition(|var| test.free.contains(var)) {
                Some(level) => own.levels[level].1.push(code),
                None => own.tests.push(code),
            }
        }
        self.scope.truncate(first_slot);
        own
    }
}

type Slots = SmallVec<[i32; 16]>;

impl Function {
    #[inline]
    pub fn call(&self, state: &State, args: &[i32]) -> i32 {
        let mut slots: Slots = smallvec![0; self.slots];
        slots[..args.len()].copy_from_slice(args);
        self.code.value(state, &mut slots)
    }

    pub fn holds(&self, state: &State) -> bool {
        self.call(state, &[]) != 0
    }
}

impl Query {
    pub fn new(vars: &[Var], formula: &Expr) -> Self {
        let mut compiler = Compiler { scope: Vec::new(), slots: 0 };
        Self { body: compiler.each(vars, formula), slots: compiler.slots }
    }

    /// Visits each tuple until `visit` says no.
    pub fn each(&self, state: &State, visit: &mut dyn FnMut(&[i32]) -> bool) {
        let mut slots: Slots = smallvec![0; self.slots];
        self.body.run(state, &mut slots, &mut |slots| visit(&slots[..self.body.levels.len()]));
    }
}

impl Loop {
    /// Says whether it came to its end, which it does unless `visit` says no.
    pub fn run(&self, state: &State, slots: &mut [i32], visit: &mut impl FnMut(&[i32]) -> bool) -> bool {
        !self.tests.iter().all(|test| test.value(state, slots) != 0) || self.from(0, state, slots, visit)
    }

    fn from(&self, level: usize, state: &State, slots: &mut [i32], visit: &mut impl FnMut(&[i32]) -> bool) -> bool {
        let Some((sort, tests)) = self.levels.get(level) else { return visit(slots) };
        state.instance.range(sort).all(|value| {
            slots[self.first_slot + level] = value;
            !tests.iter().all(|test| test.value(state, slots) != 0) || self.from(level + 1, state, slots, visit)
        })
    }

    fn value(&self, purpose: Purpose, state: &State, slots: &mut [i32]) -> i32 {
        let (mut result, own) = (0, self.first_slot);
        self.run(state, slots, &mut |slots| {
            match purpose {
                Purpose::Exists | Purpose::Count => result += 1,
                Purpose::First(part) => result = slots[own + part],
                Purpose::Mask => {
                    let tuple = self.levels.iter().zip(&slots[own..]).map(|((sort, _), value)| (sort, *value));
                    result |= bit_of(state, tuple);
                }
            }
            matches!(purpose, Purpose::Count | Purpose::Mask)
        });
        result
    }
}

/// The mask of the set that has only this tuple.
fn bit_of<'a>(state: &State, mut tuple: impl Iterator<Item = (&'a Sort, i32)>) -> i32 {
    let place = tuple.try_fold(0, |place, (sort, value)| {
        let range = state.instance.range(sort);
        range.contains(&value).then(|| place * range.len() + (value - range.start) as usize)
    });
    place.filter(|place| *place < MOST_MEMBERS).map_or(0, |place| 1 << place)
}

pub fn binary(op: Op, a: i32, b: i32) -> i32 {
    match op {
        Op::Equal => (a == b).into(),
        Op::AtMost => (a <= b).into(),
        Op::Add => a.saturating_add(b).clamp(-LARGEST, LARGEST),
        Op::Multiply => a.saturating_mul(b).clamp(-LARGEST, LARGEST),
        Op::Divide => a.div_euclid(b.max(1)),
        _ => a.rem_euclid(b.max(1)),
    }
}

impl Code {
    #[inline(always)]
    pub fn value(&self, state: &State, slots: &mut [i32]) -> i32 {
        match self {
            Self::Constant(value) => *value,
            Self::Slot(at) => slots[*at],
            _ => self.compute(state, slots),
        }
    }

    fn compute(&self, state: &State, slots: &mut [i32]) -> i32 {
        match self {
            Self::Constant(_) | Self::Slot(_) => self.value(state, slots),
            Self::Apply(symbol, args) => {
                let (table, mut cell) = (state.instance.table(*symbol), 0);
                for (range, arg) in table.ranges.iter().zip(args) {
                    let value = arg.value(state, slots);
                    if !range.contains(&value) {
                        return 0;
                    }
                    cell = cell * (range.end - range.start) + value - range.start;
                }
                state.cells[table.cells.start + cell as usize]
            }
            Self::Not(inner) => (inner.value(state, slots) == 0).into(),
            Self::And(parts) => parts.iter().all(|part| part.value(state, slots) != 0).into(),
            Self::Ite(_, parts) => parts[if parts[0].value(state, slots) != 0 { 1 } else { 2 }].value(state, slots),
            Self::Binary(op, _, sides) => binary(*op, sides[0].value(state, slots), sides[1].value(state, slots)),
            Self::Member(set, tuple) => {
                let bit = bit_of(state, tuple.iter().map(|(sort, part)| (sort, part.value(state, slots))));
                (set.value(state, slots) & bit != 0).into()
            }
            Self::Size(set) => set.value(state, slots).count_ones() as i32,
            Self::Loop(purpose, body) => body.value(*purpose, state, slots),
        }
    }
}
