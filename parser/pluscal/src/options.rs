//! The options of a translation, from the command line and from `PlusCal options (...)` in the file.

use primed_text::{Diagnostic, FileId, Span};

use crate::codes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fairness {
    /// `-wf`: every process is weakly fair.
    Weak,
    /// `-sf`: every process is strongly fair.
    Strong,
    /// `-wfNext`: the whole next-state action is weakly fair.
    Next,
    /// `-nof`: nothing is fair, whatever the algorithm says.
    Nothing,
}

impl Fairness {
    pub(crate) fn flag(self) -> &'static str {
        match self {
            Self::Weak => "-wf",
            Self::Strong => "-sf",
            Self::Next => "-wfNext",
            Self::Nothing => "-nof",
        }
    }
}

/// A version of PlusCal, in thousandths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32);

impl Version {
    /// The first translators wrote `pc` and let it reach `Done` in every algorithm.
    pub(crate) const EARLIEST: Self = Self(0);
    /// Fairness came into the language, and `pc` began to be left out.
    pub(crate) const V1_5: Self = Self(1500);
    const LATEST: Self = Self(1903);

    fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let number = format!("{whole}{fraction:0<3}").parse().ok().filter(|_| fraction.len() <= 3)?;
        Some(Self(number)).filter(|version| *version <= Self::LATEST)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    pub fairness: Option<Fairness>,
    /// The configuration checks `Termination`, and processes are weakly fair unless `fairness` says otherwise.
    pub checks_termination: bool,
    /// Labels are added wherever they are missing.
    pub adds_labels: bool,
    pub label_root: String,
    /// `Next` lets a finished algorithm stutter.
    pub allows_done: bool,
    pub line_width: usize,
    pub version: Version,
    pub writes_config: bool,
    pub keeps_old_file: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            fairness: None,
            checks_termination: false,
            adds_labels: false,
            label_root: "Lbl_".to_owned(),
            allows_done: true,
            line_width: 78,
            version: Version::LATEST,
            writes_config: true,
            keeps_old_file: true,
        }
    }
}

const RECORD: &str = "\\* Translated with ";

const NAMES: &str = "-wf, -sf, -wfNext, -nof, -termination, -label, -labelRoot, -noDoneDisjunct, -lineWidth, -version, \
                     -nocfg and -noold";

impl Options {
    /// Sets the option `name`, written without its dash. It takes its value, if it has one, from `rest`.
    pub fn set<'a>(&mut self, name: &str, rest: &mut impl Iterator<Item = &'a str>) -> Result<(), Diagnostic> {
        let needs = |what: &str| Diagnostic::error(codes::OPTION, format!("`-{name}` needs {what}"));
        match name {
            "wf" => self.set_fairness(Fairness::Weak)?,
            "sf" => self.set_fairness(Fairness::Strong)?,
            "wfNext" => self.set_fairness(Fairness::Next)?,
            "nof" => self.set_fairness(Fairness::Nothing)?,
            "termination" => self.checks_termination = true,
            "label" => self.adds_labels = true,
            "noDoneDisjunct" => self.allows_done = false,
            "nocfg" => self.writes_config = false,
            "noold" => self.keeps_old_file = false,
            "labelRoot" => {
                let is_name = |root: &&str| {
                    root.starts_with(|first: char| first.is_ascii_alphabetic())
                        && root.bytes().all(crate::lexer::is_word_byte)
                };
                let root = rest.next().filter(is_name).ok_or_else(|| needs("a name that starts with a letter"))?;
                root.clone_into(&mut self.label_root);
            }
            "lineWidth" => {
                let width = rest.next().and_then(|text| text.parse().ok()).filter(|width| *width >= 60);
                self.line_width = width.ok_or_else(|| needs("a number, 60 or more"))?;
            }
            "version" => {
                self.version =
                    rest.next().and_then(Version::parse).ok_or_else(|| needs("a version of PlusCal, such as 1.5"))?;
            }
            _ => {
                let error = Diagnostic::error(codes::OPTION, format!("there is no option `-{name}`"));
                return Err(error.help(format!("the options are {NAMES}")));
            }
        }
        Ok(())
    }

    fn set_fairness(&mut self, fairness: Fairness) -> Result<(), Diagnostic> {
        match self.fairness.replace(fairness) {
            None => Ok(()),
            Some(_) => {
                Err(Diagnostic::error(codes::OPTION, "only one of `-wf`, `-sf`, `-wfNext` and `-nof` can be given"))
            }
        }
    }

    /// A comment with the flags that change a translation's meaning, so that they still hold when the file is checked.
    pub(crate) fn record(&self) -> Option<String> {
        let default = Self::default();
        let fairness = self.effective_fairness().map(|fairness| fairness.flag().to_owned());
        let Version(version) = self.version;
        let flags = [
            fairness,
            self.adds_labels.then(|| "-label".to_owned()),
            (self.label_root != default.label_root).then(|| format!("-labelRoot {}", self.label_root)),
            (!self.allows_done).then(|| "-noDoneDisjunct".to_owned()),
            (self.version <= Version::V1_5).then(|| format!("-version {}.{:03}", version / 1000, version % 1000)),
        ];
        let flags: Vec<String> = flags.into_iter().flatten().collect();
        (!flags.is_empty()).then(|| format!("{RECORD}{}\n", flags.join(" ")))
    }

    /// The flags that [`Self::record`] left at the start of a translation.
    pub(crate) fn recorded(translation: &str) -> Option<Self> {
        let line = translation.strip_prefix(RECORD)?.split(['\n', '\r']).next()?;
        let (mut options, mut words) = (Self::default(), line.split_whitespace());
        while let Some(word) = words.next() {
            options.set(word.strip_prefix('-')?, &mut words).ok()?;
        }
        Some(options)
    }

    pub(crate) fn effective_fairness(&self) -> Option<Fairness> {
        self.fairness.or(self.checks_termination.then_some(Fairness::Weak))
    }

    /// These options, with those of the file on top.
    pub(crate) fn with_file(&self, text: &str, file: FileId) -> Result<Self, Diagnostic> {
        let Some(list) = option_list(text) else { return Ok(self.clone()) };
        let span = |part: &str| {
            let start = part.as_ptr().addr() - text.as_ptr().addr();
            Span::new(file, start..start + part.len())
        };
        let Some((inside, _)) = list[1..].split_once(')') else {
            let error = Diagnostic::error(codes::OPTION, "this list of options is never closed");
            return Err(error.label(span(&list[..1]), "it opens here").help("end it with `)`"));
        };
        let mut options = Self { fairness: None, ..self.clone() };
        let mut words = inside.split(|c: char| c == ',' || c.is_ascii_whitespace()).filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            let name = word.strip_prefix('-').unwrap_or(word);
            options.set(name, &mut words).map_err(|error| error.label(span(word), "in the file's options"))?;
        }
        Ok(Self { fairness: options.fairness.or(self.fairness), ..options })
    }
}

/// The text from the `(` after `PlusCal options` on.
fn option_list(text: &str) -> Option<&str> {
    text.match_indices("PlusCal").find_map(|(at, word)| {
        let starts_word = text[..at].chars().next_back().is_none_or(char::is_whitespace);
        let list = text[at + word.len()..].strip_prefix(char::is_whitespace)?.trim_start().strip_prefix("options")?;
        Some(list.trim_start()).filter(|list| starts_word && list.starts_with('('))
    })
}
