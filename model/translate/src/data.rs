//! Strings, records and maps.

use primed_model::{Builtin, ExceptClause, ExprId, ExprKind, Symbol};
use primed_text::Span;
use rustc_hash::FxHashSet;

use crate::expressions::{Writer, Written};
use crate::helpers::Helper;
use crate::layout::{Binding, Block, infix, list, row};
use crate::names::is_identifier;
use crate::untranslatable;

impl Writer<'_> {
    /// A character that TLA+ cannot write is spelt out. Quint only compares strings, so they need only stay distinct.
    pub fn string(&self, text: &str, span: Span) -> Written {
        let is_plain = |c: char| matches!(c, ' '..='~' | '\t' | '\n' | '\r');
        let spelt: String =
            text.chars().map(|c| if is_plain(c) { c.into() } else { c.escape_unicode().to_string() }).collect();
        let is_ambiguous = spelt != text && (self.program.symbols.find(&spelt).is_some() || text.contains(r"\u{"));
        if is_ambiguous {
            return Err(untranslatable(
                "this string",
                span,
                "written in ASCII it could equal another; change one of them",
            ));
        }
        let escaped: String =
            spelt.chars().map(|c| if c == '\'' { c.into() } else { c.escape_default().to_string() }).collect();
        Ok(format!("\"{escaped}\"").into())
    }

    pub fn field(&self, record: Block, name: &str, span: Span) -> Written {
        Ok(record.atom().then(self.selector(name, span)?))
    }

    fn selector(&self, name: &str, span: Span) -> Written {
        Ok(if is_identifier(name) { row!(".", name) } else { row!("[", self.string(name, span)?, "]") })
    }

    pub fn record(&mut self, fields: &[(Symbol, ExprId)], span: Span) -> Written {
        let symbols = &self.program.symbols;
        let is_plain = !fields.is_empty() && fields.iter().all(|(name, _)| is_identifier(symbols.text(*name)));
        let mut entries = Vec::new();
        for (name, value) in fields {
            let (name, value) = (symbols.text(*name), self.value(*value)?);
            entries.push(if is_plain { row!(name, " |-> ", value) } else { entry(self.string(name, span)?, value) });
        }
        Ok(if is_plain { list("[", entries, "]") } else { merged(entries) })
    }

    pub fn map(&mut self, pairs: &[ExprId]) -> Written {
        let (program, mut entries, mut literal_keys) = (self.program, Vec::new(), FxHashSet::default());
        for &pair in pairs {
            entries.push(match &program[pair].kind {
                ExprKind::Builtin(Builtin::Tuple, parts) if parts.len() == 2 => {
                    let key = self.value(parts[0])?;
                    if matches!(program[parts[0]].kind, ExprKind::Int(_) | ExprKind::Str(_)) {
                        literal_keys.insert(key.clone().into_text());
                    }
                    entry(key, self.value(parts[1])?)
                }
                _ => {
                    let pair = list("{", vec![self.value(pair)?.at_least(Binding::Value)], "}");
                    self.helper(Helper::MapOfPairs, vec![pair])
                }
            });
        }
        // Of two equal keys Quint keeps the last, and `@@` the first.
        if literal_keys.len() < pairs.len() {
            entries.reverse();
        }
        Ok(merged(entries))
    }

    pub fn update(&mut self, base: ExprId, clause: &ExceptClause) -> Written {
        let (program, mut base, mut fields) = (self.program, base, Vec::new());
        let Some(name) = self.spread_field(clause) else {
            let mut args = self.values(&[base, clause.path[0]])?;
            let (helper, last) = if self.facts.is_used(clause.old) {
                (Helper::MapSetBy, self.lambda(&[clause.old], clause.value)?)
            } else {
                (Helper::MapSet, self.value(clause.value)?)
            };
            args.push(last);
            return Ok(self.helper(helper, args));
        };
        fields.push((name, clause.value));
        while let ExprKind::Except(inner, clauses) = &program[base].kind
            && let [clause] = &clauses[..]
            && let Some(name) = self.spread_field(clause)
        {
            fields.push((name, clause.value));
            base = *inner;
        }
        let mut changes = Vec::new();
        for (name, value) in fields.into_iter().rev() {
            let selector = self.selector(program.symbols.text(name), program[value].span)?;
            changes.push(row!("!", selector, " = ", self.value(value)?.at_least(Binding::Value)));
        }
        Ok(row!("[", self.value(base)?.atom().then(" EXCEPT").hang(list("", changes, "")), "]"))
    }

    /// The field that a record spread sets. Types prove that it exists, so it needs no check. A key in quotes may
    /// be a map's.
    fn spread_field(&self, clause: &ExceptClause) -> Option<Symbol> {
        let key = &self.program[*clause.path.first()?];
        let ExprKind::Str(name) = key.kind else { return None };
        (self.sources.snippet(key.span) == self.program.symbols.text(name)).then_some(name)
    }
}

fn entry(key: Block, value: Block) -> Block {
    row!(key.atom(), " :> ", value.atom())
}

fn merged(entries: Vec<Block>) -> Block {
    if entries.is_empty() { "<<>>".into() } else { infix("@@", entries, Binding::Value) }
}
