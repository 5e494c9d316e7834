//! The report in words: the verdict and its consequence first, then why, then all the rest.

mod notes;
mod verdict;

use std::fmt;

use super::report::Report;
use crate::base::text::{listed, wrapped};

pub(super) use verdict::sentence;

const WIDTH: usize = 88;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", verdict::headline(self))?;
        paragraphs(f, &verdict::consequences(self))?;
        let theorem2 = if self.summary.theorem2 { "holds" } else { "does not hold" };
        section(f, "Why", &verdict::reasons(self))?;
        section(f, &format!("Melo and Ribeiro's Theorem 2 {theorem2}"), &notes::theorem2(self))?;
        section(f, "From this start", &notes::from_start(self))?;
        writeln!(f, "\nOther papers' constants")?;
        notes::table(self).iter().try_for_each(|row| writeln!(f, "  {}", row.trim_end()))?;
        paragraphs(f, &notes::constants(self))?;
        section(f, "Evidence, not proof", &[notes::evidence(self)])?;
        section(f, "For a paper", std::slice::from_ref(&self.sentence))
    }
}

fn section(f: &mut fmt::Formatter, title: &str, texts: &[String]) -> fmt::Result {
    if !texts.is_empty() {
        writeln!(f, "\n{title}")?;
    }
    paragraphs(f, texts)
}

/// Each text from a new line, indented and wrapped.
fn paragraphs(f: &mut fmt::Formatter, texts: &[String]) -> fmt::Result {
    texts.iter().try_for_each(|text| writeln!(f, "  {}", wrapped(text, 2, WIDTH)))
}

/// A few of these names, set off from the sentence around them.
fn names(names: &[String]) -> String {
    listed(names.iter().map(|name| format!("`{name}`")), 6)
}

/// `one` for a single item, and `many` for any other number.
fn agreeing<'a, T>(items: &[T], one: &'a str, many: &'a str) -> &'a str {
    if items.len() == 1 { one } else { many }
}
