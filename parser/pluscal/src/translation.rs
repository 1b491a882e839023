//! Takes an algorithm through the stages of a translation.

use std::ops::Range;

use primed_text::{Diagnostic, Span};
use primed_tla_parser::ast::Unit;
use primed_tla_parser::{parse_declarations, parse_declarations_in, parse_expression_in};

use crate::ast::{Algorithm, Name};
use crate::checksum::{self, Bullets};
use crate::layout::Keyword;
use crate::map::SourceMap;
use crate::options::Options;
use crate::outline::Outline;
use crate::steps::Control;
use crate::{emit, labels, lexer, limits, macros, names, parser};

pub struct Translation {
    pub algorithm: Algorithm,
    pub options: Options,
    control: Control,
    /// Whole lines, each ended by a line feed.
    pub text: String,
    map: SourceMap,
    pub added_labels: Vec<Name>,
    pub outline: Outline,
}

/// `options` include those of the file.
pub fn translate(source: &str, keyword: Keyword, options: Options) -> Result<Translation, Vec<Diagnostic>> {
    let file = keyword.span.file;
    let tokens = lexer::lex(source, file, keyword.span.end as usize);
    let (mut algorithm, expressions) = parser::parse(&tokens, keyword, &options).map_err(|error| vec![error])?;
    let mut outline = Outline::of_macros(&algorithm, &options);
    macros::expand(&mut algorithm).map_err(|error| vec![error])?;
    let added_labels = labels::complete(&mut algorithm, &options)?;
    let names = names::resolve(&mut algorithm).map_err(|error| vec![error])?;
    let control = Control::of(&algorithm, &options);
    let (text, map) = emit::emit(&algorithm, &names.entries, control, &options).map_err(|error| vec![error])?;
    outline.add(&algorithm, names);

    let errors = syntax_errors(source, &algorithm, &expressions);
    let translation = Translation { algorithm, options, control, text, map, added_labels, outline };
    // The argument of a macro need not be an expression by itself, so the translation has the last word.
    if errors.is_empty() || parse_declarations(&translation.text, file).diagnostics.is_empty() {
        Ok(translation)
    } else {
        Err(errors)
    }
}

/// An error is clearest in the expression as it was written.
fn syntax_errors(source: &str, algorithm: &Algorithm, expressions: &[Span]) -> Vec<Diagnostic> {
    let definitions = algorithm.definitions.span().map(|span| parse_declarations_in(source, span).diagnostics);
    let others = expressions.iter().flat_map(|span| parse_expression_in(source, *span).diagnostics);
    let mut errors: Vec<Diagnostic> =
        definitions.into_iter().flatten().chain(others).take(limits::MAX_ERRORS).collect();
    errors.sort_by_key(Diagnostic::span);
    errors
}

impl Translation {
    /// The place in the algorithm of a range of [`Self::text`].
    pub fn source_of(&self, generated: Range<usize>) -> Span {
        self.map.source(generated).unwrap_or(self.algorithm.name.span)
    }

    /// The text parsed, with its spans in the algorithm.
    pub fn units(&self) -> Vec<Unit> {
        let mut units =
            parse_declarations(&self.text, self.algorithm.span.file).tree.map_or(Vec::new(), |tree| tree.units);
        units.iter_mut().for_each(|unit| unit.map_spans(&|span| self.source_of(span.range())));
        units
    }

    pub fn checksum(&self, bullets: Bullets) -> u32 {
        checksum::of_algorithm(&self.algorithm, self.control, &self.options, bullets)
    }
}
