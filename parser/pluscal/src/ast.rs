//! The syntax tree of an algorithm. Each stage of the translation rewrites it in place.

use primed_text::Span;

use crate::expr::Expr;
use crate::lexer::Position;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Algorithm {
    pub name: Name,
    pub span: Span,
    /// Whether it starts with `--fair algorithm`.
    pub is_fair: bool,
    /// Whether `fair` stands before its body, as PlusCal 1.5 had it.
    pub has_fair_body: bool,
    pub variables: Vec<Variable>,
    pub definitions: Expr,
    pub macros: Vec<Macro>,
    pub procedures: Vec<Routine>,
    pub main: Main,
    pub features: Features,
}

#[derive(Debug)]
pub enum Main {
    /// A routine with an empty name.
    Body(Routine),
    Processes(Vec<Process>),
}

/// What the text has anywhere, even in a macro that is never called.
#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    pub label: bool,
    pub label_modifier: bool,
    pub goto: bool,
    pub goto_done: bool,
    pub default_value: bool,
}

/// What a procedure, a process and the body of an algorithm without processes have in common.
#[derive(Debug)]
pub struct Routine {
    pub name: Name,
    pub span: Span,
    pub at: Position,
    pub params: Vec<Variable>,
    pub variables: Vec<Variable>,
    pub body: Vec<Stmt>,
    /// The procedures that its own text calls, without those that its macros call.
    pub calls: Vec<String>,
}

#[derive(Debug)]
pub struct Process {
    pub routine: Routine,
    pub fairness: Option<Strength>,
    pub binding: Binding,
    pub id: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    Weak,
    Strong,
}

/// `=` or `\in`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Equal,
    In,
}

#[derive(Debug)]
pub struct Variable {
    pub name: Name,
    pub binding: Binding,
    pub value: Expr,
    pub span: Span,
    pub at: Position,
}

#[derive(Debug)]
pub struct Macro {
    pub name: Name,
    pub params: Vec<Name>,
    pub body: Vec<Stmt>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub name: Name,
    /// Its name before any renaming.
    pub written: String,
    /// With its colon.
    pub span: Span,
    pub modifier: Option<Modifier>,
}

/// `+` or `-` after a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Strong,
    Unfair,
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub label: Option<Label>,
    pub kind: StmtKind,
    /// Empty for what only keeps track of control.
    pub span: Span,
    pub at: Position,
    /// The outermost call of the macro that this came from.
    pub expansion: Option<(Span, Position)>,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Assign(Vec<Assignment>),
    If(Expr, [Vec<Stmt>; 2]),
    While(Expr, Vec<Stmt>),
    Either(Vec<Vec<Stmt>>),
    With(Name, Binding, Expr, Vec<Stmt>),
    Await(Expr),
    Print(Expr),
    Assert(Expr),
    Skip,
    Goto(Name),
    Call(Call),
    Return,
    Macro(Name, Vec<Expr>),
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub variable: Name,
    /// Such as `[i].field`, or empty.
    pub path: Expr,
    pub value: Expr,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub procedure: Name,
    pub args: Vec<Expr>,
    pub then: Sequel,
}

/// A `return` or `goto` straight after a call is part of its step.
#[derive(Clone, Debug)]
pub enum Sequel {
    Next,
    Return,
    Goto(Name),
}

pub const DONE: &str = "Done";
pub const ERROR: &str = "Error";

/// The empty span at the start of `span`, for generated text that stands for nothing in the algorithm.
pub fn before(span: Span) -> Span {
    Span { end: span.start, ..span }
}

impl Algorithm {
    pub fn processes(&self) -> &[Process] {
        if let Main::Processes(processes) = &self.main { processes } else { &[] }
    }

    /// The procedures, and then the processes or the body.
    pub fn routines(&self) -> impl Iterator<Item = &Routine> {
        let body = if let Main::Body(body) = &self.main { Some(body) } else { None };
        self.procedures.iter().chain(self.processes().iter().map(|process| &process.routine)).chain(body)
    }

    pub fn routines_mut(&mut self) -> impl Iterator<Item = &mut Routine> {
        self.procedures.iter_mut().chain(self.main.routines_mut())
    }

    pub fn procedure(&self, name: &str) -> Option<&Routine> {
        self.procedures.iter().find(|procedure| procedure.name.text == name)
    }
}

impl Main {
    pub fn routines_mut(&mut self) -> Vec<&mut Routine> {
        match self {
            Self::Body(body) => vec![body],
            Self::Processes(processes) => processes.iter_mut().map(|process| &mut process.routine).collect(),
        }
    }
}

impl Routine {
    /// Its variables and parameters, in the order in which a call saves them.
    pub fn locals(&self) -> impl Iterator<Item = &Variable> {
        self.variables.iter().chain(&self.params)
    }

    pub fn first_label(&self) -> &str {
        self.body.first().map_or("", Stmt::label_text)
    }

    pub fn labels(&self) -> impl Iterator<Item = &Label> {
        statements(&self.body).filter_map(|stmt| stmt.label.as_ref())
    }

    pub fn labels_with(&self, modifier: Modifier) -> Vec<&str> {
        self.labels().filter(|label| label.modifier == Some(modifier)).map(|label| &*label.name.text).collect()
    }
}

/// Every statement, each before those inside it.
pub fn statements(list: &[Stmt]) -> impl Iterator<Item = &Stmt> {
    let mut pending: Vec<&Stmt> = list.iter().rev().collect();
    std::iter::from_fn(move || {
        let stmt = pending.pop()?;
        pending.extend(stmt.kind.blocks().iter().flatten().rev());
        Some(stmt)
    })
}

/// The statements before the first label, and then those from each label to the next.
pub fn split_at_labels(list: &[Stmt]) -> (&[Stmt], Vec<&[Stmt]>) {
    let (unlabelled, rest) = list.split_at(list.iter().take_while(|stmt| stmt.label.is_none()).count());
    (unlabelled, rest.chunk_by(|_, next| next.label.is_none()).collect())
}

impl Stmt {
    pub fn label_text(&self) -> &str {
        self.label.as_ref().map_or("", |label| &label.name.text)
    }

    pub fn has_label_inside(&self) -> bool {
        self.kind.blocks().iter().any(|block| statements(block).any(|stmt| stmt.label.is_some()))
    }

    /// Where it stands in its process or procedure.
    pub fn site(&self) -> Span {
        self.expansion.map_or(self.span, |(call, _)| call)
    }

    /// Another statement in the same place.
    pub fn with_kind(&self, kind: StmtKind) -> Self {
        Self { label: None, kind, span: self.span, at: self.at, expansion: self.expansion }
    }
}

impl StmtKind {
    pub fn blocks(&self) -> &[Vec<Stmt>] {
        match self {
            Self::If(_, branches) => branches,
            Self::Either(branches) => branches,
            Self::While(_, body) | Self::With(.., body) => std::slice::from_ref(body),
            _ => &[],
        }
    }

    pub fn blocks_mut(&mut self) -> &mut [Vec<Stmt>] {
        match self {
            Self::If(_, branches) => branches,
            Self::Either(branches) => branches,
            Self::While(_, body) | Self::With(.., body) => std::slice::from_mut(body),
            _ => &mut [],
        }
    }

    /// The names that it reads or assigns, without those of the statements inside it.
    pub fn names(&self) -> Vec<(&str, Span)> {
        let (targets, exprs): (&[Assignment], Vec<&Expr>) = match self {
            Self::Assign(parts) => (parts, parts.iter().flat_map(|part| [&part.path, &part.value]).collect()),
            Self::If(expr, _) | Self::While(expr, _) | Self::With(_, _, expr, _) => (&[], vec![expr]),
            Self::Await(expr) | Self::Print(expr) | Self::Assert(expr) => (&[], vec![expr]),
            Self::Call(Call { args, .. }) | Self::Macro(_, args) => (&[], args.iter().collect()),
            Self::Either(_) | Self::Skip | Self::Goto(_) | Self::Return => (&[], Vec::new()),
        };
        let read =
            exprs.into_iter().flat_map(|expr| expr.names().map(|at| (&*expr.tokens[at].text, expr.tokens[at].span)));
        targets.iter().map(|part| (&*part.variable.text, part.variable.span)).chain(read).collect()
    }

    /// Its own expressions, without those of the statements inside it.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Assign(parts) => parts.iter_mut().flat_map(|part| [&mut part.path, &mut part.value]).collect(),
            Self::If(expr, _) | Self::While(expr, _) | Self::With(_, _, expr, _) => vec![expr],
            Self::Await(expr) | Self::Print(expr) | Self::Assert(expr) => vec![expr],
            Self::Call(Call { args, .. }) | Self::Macro(_, args) => args.iter_mut().collect(),
            Self::Either(_) | Self::Skip | Self::Goto(_) | Self::Return => Vec::new(),
        }
    }
}
