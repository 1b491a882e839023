//! The primitives that Quint lowers to.

use primed_model::{Builtin, ExprId, ExprKind};
use primed_text::Span;

use crate::expressions::{Writer, Written};
use crate::helpers::Helper;
use crate::layout::{Binding, Block, call, infix, list, row};
use crate::plan::Phase;
use crate::untranslatable;

enum Form {
    /// The operator, and how tightly its operands and the whole bind.
    Infix(&'static str, Binding, Binding),
    Prefix(&'static str, Binding),
    Standard(&'static str),
    Helper(Helper),
    Brackets(&'static str, &'static str),
}

fn form(builtin: Builtin) -> Option<Form> {
    let logic = |symbol| Form::Infix(symbol, Binding::Relation, Binding::Logic);
    let relation = |symbol| Form::Infix(symbol, Binding::Value, Binding::Relation);
    let operation = |symbol| Form::Infix(symbol, Binding::Atom, Binding::Value);
    Some(match builtin {
        Builtin::Implies => logic("=>"),
        Builtin::Iff => logic("<=>"),
        Builtin::LeadsTo => logic("~>"),
        Builtin::Eq => relation("="),
        Builtin::NotEq => relation("#"),
        Builtin::Less => relation("<"),
        Builtin::LessEq => relation("<="),
        Builtin::Greater => relation(">"),
        Builtin::GreaterEq => relation(">="),
        Builtin::In => relation(r"\in"),
        Builtin::SubsetEq => relation(r"\subseteq"),
        Builtin::Add => Form::Infix("+", Binding::Sum, Binding::Sum),
        Builtin::Sub => Form::Infix("-", Binding::Product, Binding::Sum),
        Builtin::Mul => Form::Infix("*", Binding::Product, Binding::Product),
        Builtin::Pow => operation("^"),
        Builtin::Union => operation(r"\cup"),
        Builtin::Intersect => operation(r"\cap"),
        Builtin::Difference => operation(r"\"),
        Builtin::Concat => operation(r"\o"),
        Builtin::Product => operation(r"\X"),
        Builtin::Not => Form::Prefix("~", Binding::Relation),
        Builtin::Always => Form::Prefix("[]", Binding::Relation),
        Builtin::Eventually => Form::Prefix("<>", Binding::Relation),
        Builtin::Enabled => Form::Prefix("ENABLED ", Binding::Relation),
        Builtin::Neg => Form::Prefix("-", Binding::Value),
        Builtin::Flatten => Form::Prefix("UNION ", Binding::Value),
        Builtin::PowerSet => Form::Prefix("SUBSET ", Binding::Value),
        Builtin::Domain => Form::Prefix("DOMAIN ", Binding::Value),
        Builtin::Booleans => Form::Standard("BOOLEAN"),
        Builtin::Naturals => Form::Standard("Nat"),
        Builtin::Integers => Form::Standard("Int"),
        Builtin::Sequences => Form::Standard("Seq"),
        Builtin::Cardinality => Form::Standard("Cardinality"),
        Builtin::IsFinite => Form::Standard("IsFiniteSet"),
        Builtin::Len => Form::Standard("Len"),
        Builtin::Head => Form::Standard("Head"),
        Builtin::Tail => Form::Standard("Tail"),
        Builtin::Append => Form::Standard("Append"),
        Builtin::SelectSeq => Form::Standard("SelectSeq"),
        Builtin::TruncDiv => Form::Helper(Helper::TruncDiv),
        Builtin::TruncMod => Form::Helper(Helper::TruncMod),
        Builtin::FoldSet => Form::Helper(Helper::FoldOverSet),
        Builtin::FoldLeft => Form::Helper(Helper::FoldList),
        Builtin::FoldRight => Form::Helper(Helper::FoldListRight),
        Builtin::ReplaceAt => Form::Helper(Helper::ListReplace),
        Builtin::Slice => Form::Helper(Helper::ListSlice),
        Builtin::Range => Form::Helper(Helper::ListRange),
        Builtin::ListsUpTo => Form::Helper(Helper::ListsUpTo),
        Builtin::SetToMap => Form::Helper(Helper::MapOfPairs),
        Builtin::Put => Form::Helper(Helper::MapPut),
        Builtin::OnlyElement => Form::Helper(Helper::OnlyElement),
        Builtin::Set => Form::Brackets("{", "}"),
        Builtin::Tuple | Builtin::List => Form::Brackets("<<", ">>"),
        _ => return None,
    })
}

impl Writer<'_> {
    pub fn helper(&mut self, helper: Helper, args: Vec<Block>) -> Block {
        helper.add_to(&mut self.helpers);
        call(helper.name(), args)
    }

    pub fn builtin(&mut self, builtin: Builtin, args: &[ExprId], span: Span) -> Written {
        if let Some(block) = self.irregular(builtin, args, span)? {
            return Ok(block);
        }
        let Some(form) = form(builtin) else {
            return Err(untranslatable("this operator", span, "the operators of runs have no meaning in a search"));
        };
        let args = args.iter().map(|arg| self.standalone(*arg)).collect::<Written<Vec<_>>>()?;
        Ok(match form {
            Form::Infix(symbol, operands, whole) => {
                infix(symbol, args.into_iter().map(|arg| arg.at_least(operands)).collect(), whole)
            }
            Form::Prefix(symbol, whole) => list(symbol, args.into_iter().map(Block::atom).collect(), "").binds(whole),
            Form::Standard(name) => call(name, args),
            Form::Helper(helper) => self.helper(helper, args),
            Form::Brackets(open, close) => {
                list(open, args.into_iter().map(|arg| arg.at_least(Binding::Value)).collect(), close)
            }
        })
    }

    /// Whether the expression is `Nat` or `Int`, under any name.
    fn is_infinite(&self, mut set: ExprId) -> bool {
        while let ExprKind::Call(definition, _) = self.program[set].kind {
            set = self.program[definition].body;
        }
        matches!(self.program[set].kind, ExprKind::Builtin(Builtin::Naturals | Builtin::Integers, _))
    }

    fn irregular(&mut self, builtin: Builtin, args: &[ExprId], span: Span) -> Written<Option<Block>> {
        let program = self.program;
        Ok(Some(match (builtin, args) {
            (Builtin::RandomElement, _) => {
                let help = "give it a `nondet` of its own: `nondet x = set.oneOf()`";
                return Err(untranslatable("a `oneOf` inside a larger expression", span, help));
            }
            (Builtin::Enabled, _) if self.phase == Phase::Initial => {
                return Err(untranslatable(
                    "`enabled` in the initial action",
                    span,
                    "there is no state yet to step from",
                ));
            }
            (Builtin::Eq | Builtin::NotEq, &[a, b]) if self.is_infinite(a) != self.is_infinite(b) => {
                let sets = self.values(&if self.is_infinite(b) { [a, b] } else { [b, a] })?;
                let equal = self.helper(Helper::EqualsInfinite, sets);
                if builtin == Builtin::Eq { equal } else { row!("~", equal).binds(Binding::Relation) }
            }
            (Builtin::Interval, &[from, to]) => {
                row!(self.value(from)?.atom(), "..", self.value(to)?.atom()).binds(Binding::Value)
            }
            (Builtin::FunctionSet, &[keys, values]) => {
                let sets =
                    vec![self.value(keys)?.at_least(Binding::Value), self.value(values)?.at_least(Binding::Value)];
                row!("[", infix("->", sets, Binding::Atom), "]")
            }
            (Builtin::Product, []) => "{<<>>}".into(),
            (Builtin::Product, &[set]) => row!("[{1} -> ", self.value(set)?.at_least(Binding::Value), "]"),
            (Builtin::Apply, &[base, key]) => match (self.value(base)?, &program[key].kind) {
                (base, ExprKind::Str(field)) => self.field(base, program.symbols.text(*field), span)?,
                (base, _) => row!(base.atom(), "[", self.value(key)?, "]"),
            },
            (Builtin::Nth, &[items, index]) => {
                let literal =
                    if let ExprKind::Int(index) = &program[index].kind { u16::try_from(index).ok() } else { None };
                let from_one = match literal {
                    Some(index) => (u32::from(index) + 1).to_string().into(),
                    None => self.value(index)?.at_least(Binding::Sum).then(" + 1"),
                };
                row!(self.value(items)?.atom(), "[", from_one, "]")
            }
            (Builtin::Indices, &[items]) => row!("0..(Len(", self.value(items)?, ") - 1)").binds(Binding::Value),
            (Builtin::Map, pairs) => self.map(pairs)?,
            (Builtin::ChooseSome, &[set]) => {
                let element = self.names.take("element");
                row!("CHOOSE ", element, r" \in ", self.value(set)?.at_least(Binding::Value), " : TRUE")
                    .binds(Binding::Open)
            }
            (Builtin::Assert, &[condition]) => {
                let message = format!("\"the assertion on line {} is false\"", self.sources.location(span).line);
                call("Assert", vec![self.value(condition)?, message.into()])
            }
            (Builtin::Debug, &[_, value]) => self.value(value)?,
            (Builtin::Prime, &[value]) => self.value(value)?.atom().then("'").binds(Binding::Product),
            (Builtin::StepOrStutter, &[action, watched]) => {
                row!("[", self.standalone(action)?.at_least(Binding::Atom), "]_", self.value(watched)?.subscript())
            }
            (Builtin::ChangingStep, &[action, watched]) => {
                row!("<<", self.standalone(action)?, ">>_", self.value(watched)?.subscript())
            }
            (Builtin::WeakFair | Builtin::StrongFair, &[action, watched]) => {
                let fairness = if builtin == Builtin::WeakFair { "WF_" } else { "SF_" };
                row!(fairness, self.value(watched)?.subscript(), "(", self.standalone(action)?, ")")
            }
            _ => return Ok(None),
        }))
    }
}
