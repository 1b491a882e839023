//! Puts a fault into words.

use primed_interp::{Cause, Doubt, MAX_DEPTH, World};
use primed_model::{ExprKind, Language};
use primed_text::{Diagnostic, Span, nearest};
use primed_value::listing::MAX_BUILT;
use primed_value::order::{Class, class};
use primed_value::symbolic::Size;
use primed_value::{
    Caller, Expected, Fault, Function, Kind, MAX_NESTING, MAX_PARTS, Problem, Value, function, integer, shortened,
    symbolic,
};

use super::codes;

const MOST_CALLERS_SHOWN: usize = 6;

pub fn listed(names: impl IntoIterator<Item = String>) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} and {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// A function to counts that is no sequence, or the empty function, which is the empty bag too.
fn is_bag(value: &Value) -> bool {
    Function::of(value).is_some_and(|view| {
        view.values.is_empty()
            || view.keys.is_some() && view.values.iter().all(|count| matches!(count, Value::Int(0..)))
    })
}

/// A diagnostic without its place, and the words for that place.
struct Words(Diagnostic, String);

impl Words {
    fn new(code: primed_text::Code, message: impl Into<String>, here: impl Into<String>) -> Self {
        Self(Diagnostic::error(code, message), here.into())
    }

    fn help(self, help: impl Into<String>) -> Self {
        Self(self.0.help(help), self.1)
    }
}

/// Words what needs no evaluation.
pub struct Describer<'a> {
    pub world: &'a World,
}

impl Describer<'_> {
    /// Why the run, or the search, was told to stop.
    pub fn interruption(&self, what: &str) -> Diagnostic {
        let note = |message| Diagnostic::note(codes::INCOMPLETE, message);
        match self.world.signal.cause() {
            Some(Cause::Memory) => note(format!(
                "{what} cannot go on within {} MiB: one step or one value needs more",
                self.world.room >> 20
            ))
            .help("raise `--memory`, or shrink the sets that a step goes through"),
            Some(Cause::Exit) => note(format!("the spec ended {what} with `TLCSet(\"exit\", TRUE)`")),
            Some(Cause::Outside) | None => note(format!("{what} was interrupted")),
        }
    }

    pub fn warning(&self, doubt: Doubt) -> Diagnostic {
        match doubt {
            Doubt::MissingKey { function, key, span, subject } => {
                let Words(outside, here) = self.outside_domain(&function, &key, Some(self.world.quote(subject)));
                let help = outside.help.filter(|_| self.world.fields(&function).is_some());
                let warning = Diagnostic::warning(
                    codes::IDLE_EXCEPT,
                    format!("this EXCEPT changes nothing: {}", outside.message),
                );
                warning
                    .label(span, here)
                    .help(help.unwrap_or("EXCEPT never adds a key; to add one, write `(k :> v) @@ f`".into()))
            }
            Doubt::OrderOfFold { results: [forwards, backwards], span } => {
                let here = format!(
                    "it gives {} in ascending order, and {} in descending",
                    self.world.brief(&forwards),
                    self.world.brief(&backwards)
                );
                Diagnostic::warning(codes::FOLD_ORDER, "the result of this fold depends on the order of a set's elements")
.label(span, here)
.help("a set has no order, and Quint's own tools take others than primed does. Use an operator for which the order does not matter, or fold a list")
            }
        }
    }

    pub fn call_text(&self, caller: &Caller) -> String {
        let name = &self.world.model.program[caller.def].name;
        let arg =
            |arg: &Option<Value>| arg.as_ref().map_or("…".into(), |value| shortened(self.world.show(value), 60));
        match &caller.args[..] {
            [] => name.clone(),
            args => format!("{name}({})", args.iter().map(arg).collect::<Vec<_>>().join(", ")),
        }
    }

    pub fn describe(&self, fault: Fault) -> Diagnostic {
        let Words(mut diagnostic, mut here) = self.words(&fault);
        let in_spec = |span: &Span| !self.world.is_library(*span);
        let mut callers: Vec<&Caller> = fault.callers.iter().filter(|caller| in_spec(&caller.span)).collect();
        let mut span = fault.span.filter(in_spec);
        if span.is_none() && !callers.is_empty() {
            let caller = callers.remove(0);
            (span, here) = (Some(caller.span), format!("in {}", self.call_text(caller)));
        }
        diagnostic.labels.extend(span.or(fault.span).map(|span| primed_text::Label { span, message: here }));
        diagnostic.labels.extend(fault.reasons.iter().cloned());
        // That the outermost definition was being evaluated tells nothing that the trace does not.
        if callers.len() > 1 {
            callers.pop_if(|outermost| outermost.args.is_empty());
        }
        if matches!(fault.problem, Problem::Unassigned { .. }) {
            // The message names the action, with its arguments.
            callers.clear();
        }
        let mut shown = Vec::new();
        for caller in callers {
            let file = self.world.sources.file(caller.span.file);
            let is_written = file.origin == primed_text::Origin::File
                && file.path.extension().is_none_or(|end| !end.eq_ignore_ascii_case("cfg"));
            let is_own_name = caller.span == self.world.model.program[caller.def].span;
            if is_written && !is_own_name && !shown.contains(&caller.span) && shown.len() < MOST_CALLERS_SHOWN {
                shown.push(caller.span);
                let first_line = self.world.sources.snippet(caller.span).lines().next().unwrap_or_default();
                let start = caller.span.start as usize;
                let span = Span::new(caller.span.file, start..start + first_line.trim_end().len());
                diagnostic = diagnostic.label(span, format!("in {}", self.call_text(caller)));
            }
        }
        diagnostic
    }

    fn kind_word(&self, value: &Value) -> &'static str {
        match (class(value), value.kind()) {
            (Class::Model, _) => "model value",
            (Class::Boolean, _) => "Boolean",
            (Class::Integer, _) => "integer",
            (Class::String, _) => "string",
            (Class::Set, _) => "set",
            (Class::Variant, _) => "variant",
            (_, Some(Kind::Seq(..))) => "sequence",
            _ if self.world.fields(value).is_some() => "record",
            _ => self.world.model.language.either("function", "map"),
        }
    }

    fn the(&self, value: &Value) -> String {
        format!(
            "the {} {}",
            self.kind_word(value),
            if value.is_set() { self.world.description(value) } else { self.world.brief(value) }
        )
    }

    fn words(&self, fault: &Fault) -> Words {
        let program = &self.world.model.program;
        let subject = fault.subject.filter(|span| !self.world.is_library(*span)).map(|span| self.world.quote(span));
        match &fault.problem {
            Problem::Raised | Problem::Interrupted => {
                Words(self.interruption("the run"), String::new())
            }
            Problem::WrongKind { expected, found } => self.wrong_kind(*expected, found, fault),
            Problem::Incomparable(a, b) => {
                Words::new(codes::INCOMPARABLE, format!("cannot compare {} with {}", self.the(a), self.the(b)), "compared here")
                    .help("keep to one kind of value; for \"no value yet\" use a model value, which can be compared with anything")
            }
            Problem::OutsideDomain { function, key } => self.outside_domain(function, key, subject),
            Problem::NoKeyToUpdate { function, key } => {
                let Words(diagnostic, here) = self.outside_domain(function, key, subject);
                Words(diagnostic, here).help("`set` and `setBy` change a key that is there; to add a key, use `put`")
            }
            Problem::ForeignElement { set, item } => {
                let message = format!("cannot tell whether {} is in {}", self.the(item), self.world.description(set));
                Words::new(codes::INCOMPARABLE, message, "this set holds another kind of value")
            }
            Problem::NotATuple { length, found } => {
                Words::new(codes::WRONG_KIND, format!("expected a tuple of {length} values, but got {}", self.the(found)), "here")
            }
            Problem::DivisionByZero => Words::new(codes::UNDEFINED, "division by zero", "the divisor is 0"),
            Problem::IntegerTooLarge => {
                Words::new(codes::LIMIT, format!("this integer has more than the limit of {} bits", integer::MAX_BITS), "here")
            }
            Problem::TooManyValues => {
                Words::new(codes::LIMIT, format!("this would have more than the limit of {MAX_BUILT} elements"), "here")
            }
            Problem::TooManyInitialStates => Words::new(codes::LIMIT, "the initial states do not fit in memory", "from this predicate")
                .help("raise `--memory`, or narrow the sets that the variables start in"),
            Problem::TooDeep => Words::new(codes::LIMIT, format!("the recursion is deeper than the limit of {MAX_DEPTH} calls"), "this call")
                .help("make sure that each call comes closer to a case that does not recur"),
            Problem::NestedTooDeeply => Words::new(codes::LIMIT, format!("this value nests deeper than the limit of {MAX_NESTING} levels"), "made here"),
            Problem::TooManyParts => Words::new(codes::LIMIT, format!("a variable would have more than the limit of {MAX_PARTS} parts"), "in this action"),
            Problem::TooManySuccessors => Words::new(codes::LIMIT, "the successors of one state do not fit in memory", "from this action")
                .help("raise `--memory`, or narrow the sets that the step chooses from"),
            Problem::TooLarge(set) => Words::new(codes::LIMIT, format!("{} does not fit in memory", self.world.description(set)), "every element is needed here")
                .help("raise `--memory`, or use a smaller set"),
            Problem::PoolFull => Words::new(codes::LIMIT, "the values of the states take more than the limit of 16 GiB", "in this action"),
            Problem::Forbidden(message) => Words::new(codes::FORBIDDEN, message, "here"),
            Problem::Internal(what) => Words::new(codes::INTERNAL, *what, "here").help("this is a fault of primed: please report it"),
            Problem::Unlistable(set) => {
                let why = match symbolic::size(set) {
                    Size::Infinite => "it is infinite".to_owned(),
                    Size::Finite(size) if size.bits() < 100 => format!("it has {size} elements, which is past the limit"),
                    Size::Unknown => "it may be infinite".to_owned(),
                    _ => "it has too many elements".to_owned(),
                };
                let bound = self.world.model.language.either("`0..3` (in a configuration, `Nat <- MyBound`)", "`0.to(3)`");
                Words::new(codes::UNLISTABLE, format!("cannot go through {}: {why}", self.world.description(set)), "every element is needed here")
                    .help(format!("bound it with a small set such as {bound}, sample it with `primed run`, or try `--engine symbolic`"))
            }
            Problem::NothingToChoose(set) => {
                let (who, shown) = (self.world.model.language.either("CHOOSE has", "there is"), self.world.description(set));
                let why = if symbolic::is_empty(set).unwrap_or(false) { "the set is" } else { "the condition holds for no element of" };
                Words::new(codes::NOTHING_TO_CHOOSE, format!("{who} nothing to choose: {why} {shown}"), "here")
                    .help("first make sure, with a guard or a condition, that there is such an element")
            }
            Problem::NoCase => Words::new(codes::NO_CASE, "none of these cases applies", "every guard is false")
                .help("add the missing case, or end with `[] OTHER -> …`"),
            Problem::Unset { variable, primed } => self.unset(&program.variables[*variable].name, *primed, fault.span),
            Problem::Unassigned { variables, primed } => {
                let names: Vec<String> = variables.iter().map(|variable| program.variables[*variable].name.clone()).collect();
                self.unassigned(&names, *primed, fault.callers.first().map(|step| self.call_text(step)))
            }
            Problem::Undefined(expr) => match &program[*expr].kind {
                ExprKind::Undefined { message, help } => {
                    Words(Diagnostic { help: help.clone(), ..Diagnostic::error(codes::UNDEFINED, message) }, "needed here".into())
                }
                ExprKind::Local(..) => Words::new(codes::UNDEFINED, "an operator is not a value", "here"),
                ExprKind::Choose(..) => Words::new(codes::UNLISTABLE, "this CHOOSE has no bound, so it cannot be evaluated", "no set to choose from")
                    .help("write `CHOOSE x \\in S : …`, or replace the definition by a model value in the configuration: `Name = Name`"),
                _ => Words::new(codes::UNLISTABLE, "this quantifier has no bound, so it cannot be evaluated", "no set to go through")
                    .help("give it a finite set: `x \\in S`"),
            },
            Problem::Assertion(message) => {
                let text = message.as_ref().map(|message| format!(": {}", self.world.brief(message))).unwrap_or_default();
                Words::new(codes::ASSERTION, format!("an assertion failed{text}"), "this assertion")
            }
            Problem::Expectation => Words::new(codes::EXPECTATION, "an expectation does not hold", "expected here"),
            Problem::Stuck => Words::new(codes::STUCK, "the run cannot go on, because an action is not enabled", "this is false")
                .help("if it is meant to be disabled here, end the run with `.fail()`"),
            Problem::Temporal => Words::new(codes::UNCHECKABLE, "a temporal formula has no value in a single state", "here")
                .help("check it as a property, with `--temporal`"),
            Problem::ExecRefused => Words::new(codes::EXEC_REFUSED, "the spec wants to start a program", "here")
                .help("if you trust it, pass `--allow-exec`"),
            Problem::Unsupported(message) => Words::new(codes::UNCHECKABLE, message, "here"),
            Problem::Other(message) => Words::new(codes::UNDEFINED, message, "here"),
        }
    }

    fn wrong_kind(&self, expected: Expected, found: &Value, fault: &Fault) -> Words {
        let wanted = match expected {
            Expected::Boolean => "a Boolean",
            Expected::Integer => "an integer",
            Expected::String => "a string",
            Expected::Set => "a set",
            Expected::Function => "a function",
            Expected::Sequence => "a sequence",
            Expected::Variant => "a variant",
        };
        let words = Words::new(
            codes::WRONG_KIND,
            format!("expected {wanted}, but got {}", self.the(found)),
            format!("this needs {wanted}"),
        );
        let written = fault.span.map_or("", |span| self.world.sources.snippet(span));
        match expected {
            Expected::Set if written.starts_with('[') && written.contains(':') && !written.contains("->") => {
                words.help("`[field : S]` is a set of records; one record is `[field |-> value]`")
            }
            Expected::Sequence if found.is_set() => {
                words.help("a set has `Cardinality(S)` and `S \\cup {x}`; a sequence is written `<<a, b>>`")
            }
            Expected::Integer if self.world.text(found).is_ok_and(|text| text.parse::<i64>().is_ok()) => {
                words.help("write the number without quotes")
            }
            Expected::Set if self.world.model.language == Language::Tla && is_bag(found) && (self.world.fields(found).is_none() || written.contains("Bag")) => words.help(
"a bag is a function from its elements to their counts: add to it with `B (+) SetToBag({x})`, take from it with `(-)`, and get its elements with `DOMAIN B`"),
Expected::Set if self.world.model.language == Language::Tla && is_bag(found) => words.help(
"if this is a bag, add to it with `(+)` and get its elements with `DOMAIN`; the set of just this record is `{x}`"),
Expected::Set if self.world.model.language == Language::Tla => {
                words.help("for the set that has just this value, put braces around it: `{x}`")
            }
            Expected::Integer if self.world.fields(found).is_some() && written.contains('@') => words.help(
                "`@` is the whole value at the path before `=`; add the field to the path, as in `![k].field = @ + 1`",
            ),
            _ => words,
        }
    }

    fn outside_domain(&self, whole: &Value, key: &Value, subject: Option<String>) -> Words {
        let name = subject.map_or_else(|| format!("the {}", self.kind_word(whole)), |text| format!("`{text}`"));
        if let (Some(fields), Ok(field)) = (self.world.fields(whole), self.world.text(key)) {
            let names = || fields.iter().map(|(name, _)| *name);
            let message = format!("{name} has no field `{field}` in its domain");
            let words = Words::new(
                codes::NO_SUCH_FIELD,
                message,
                format!("its fields are {}", listed(names().map(str::to_owned))),
            );
            return match nearest(field, names()) {
                Some(near) => words.help(format!("did you mean `{near}`?")),
                None => words,
            };
        }
        let Ok(domain) = function::domain(whole) else {
            let (what, wanted) = match self.world.text(key) {
                Ok(field) => (format!("has no field `{field}`"), "record"),
                Err(_) => (format!("cannot be applied to {}", self.world.brief(key)), "function"),
            };
            return Words::new(
                codes::WRONG_KIND,
                format!("{name} {what}: it is {}, not a {wanted}", self.the(whole)),
                "here",
            );
        };
        let (key, keys) = (self.world.brief(key), self.world.description(&domain));
        if self.world.model.language == Language::Quint {
            return Words::new(
                codes::OUTSIDE_DOMAIN,
                format!("{name} has no key {key}"),
                format!("its keys are {keys}"),
            )
            .help("check `m.keys().contains(k)` first, or give the map this key from the start");
        }
        let words = Words::new(
            codes::OUTSIDE_DOMAIN,
            format!("{key} is not in the domain of {name}"),
            format!("its domain is {keys}"),
        );
        match Function::of(whole) {
            Some(view) if view.keys.is_none() && key == "0" => words.help("sequences count from 1"),
            _ => words.help("guard this with `k \\in DOMAIN f`, or give the function this key from the start"),
        }
    }

    /// The rest of a span's line, before it and after it.
    fn line_around(&self, span: Span) -> (&str, &str) {
        let text = &self.world.sources.file(span.file).text;
        let before = text.get(..span.start as usize).and_then(|before| before.rsplit('\n').next());
        let after = text.get(span.end as usize..).and_then(|after| after.lines().next());
        (before.unwrap_or_default(), after.unwrap_or_default())
    }

    fn unset(&self, name: &str, primed: bool, span: Option<Span>) -> Words {
        let (before, after) = span.map(|span| self.line_around(span)).unwrap_or_default();
        let shown = if primed { format!("{name}'") } else { name.to_owned() };
        let words = Words::new(codes::READ_TOO_EARLY, format!("`{shown}` is read before it has a value"), "read here");
        match (self.world.model.language, primed) {
            (Language::Quint, _) => words.help("a variable has a value only after an action that assigns it, such as `init`"),
            (Language::Tla, true) if before.rsplit_once("UNCHANGED").is_some_and(|(_, rest)| rest.trim_start().starts_with('{')) => {
                words.help("`UNCHANGED` takes a tuple, not a set: `UNCHANGED <<a, b>>`")
            }
            (Language::Tla, true) if after.trim_start_matches('\'').starts_with(['[', '.']) => words.help(format!(
                "only a whole variable can be assigned: write `{shown} = [{name} EXCEPT ![k] = v]`, before any use of `{shown}`"
            )),
            (Language::Tla, true) => words.help(format!("conjuncts are evaluated in order: put `{shown} = …` before this one")),
            (Language::Tla, false) => words.help(format!("in an initial predicate, put `{shown} = …` before this conjunct")),
        }
    }

    fn unassigned(&self, names: &[String], primed: bool, step: Option<String>) -> Words {
        let who = step.map_or_else(
            || if primed { "a step" } else { "the initial predicate" }.to_owned(),
            |step| format!("`{step}`"),
        );
        let words = Words::new(
            codes::UNASSIGNED,
            format!("{who} gives no value to {}", listed(names.to_vec())),
            "in this action",
        );
        words.help(match (self.world.model.language, primed, names) {
            (Language::Quint, ..) => format!("to keep its value, add `{0}' = {0}`", names[0]),
            (_, false, _) => format!("add `{} = …`", names[0]),
            (_, _, [only]) => format!("to keep its value, add `UNCHANGED {only}`"),
            _ => format!("to keep their values, add `UNCHANGED <<{}>>`", names.join(", ")),
        })
    }
}
